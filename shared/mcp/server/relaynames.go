package server

import (
	"net/http"

	"github.com/tabwire/tabwire/shared/mcp/protocol"
)

// Error is [protocol.Error], for the passthrough.
type Error = protocol.Error

// The passthrough uses these names of package protocol.
const (
	CodeMethodNotFound = protocol.CodeMethodNotFound
	CodeInvalidParams  = protocol.CodeInvalidParams
	CodeInternal       = protocol.CodeInternal
	SessionHeader      = protocol.SessionHeader
)

// CheckRouting is [protocol.Routing.Check], for the passthrough.
func CheckRouting(header http.Header, method, name, uri string) error {
	if err := (protocol.Routing{Method: method, Name: name, URI: uri}).Check(header); err != nil {
		return err
	}
	return nil
}
