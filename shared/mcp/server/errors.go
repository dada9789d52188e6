package server

import (
	"net/http"

	"github.com/tabwire/tabwire/shared/mcp/protocol"
)

// InvalidParams is the error for a request that names something unknown, or has bad parameters.
func InvalidParams(format string, args ...any) error {
	return protocol.Errorf(protocol.CodeInvalidParams, format, args...)
}

// NoSuchResource is the error for reading an unknown resource.
func (r *Request) NoSuchResource() error {
	code := protocol.CodeResourceNotFound
	if r.Modern() {
		code = protocol.CodeInvalidParams
	}
	refusal := protocol.Errorf(code, "Resource not found")
	refusal.Data = struct {
		URI string `json:"uri"`
	}{r.URI}
	return refusal
}

// httpStatus is the status of a reply that carries an error with this code.
func httpStatus(code int, modern bool) int {
	malformed := code == protocol.CodeParse || code == protocol.CodeInvalidRequest ||
		code == protocol.CodeHeaderMismatch || code == protocol.CodeUnsupportedVersion
	switch {
	case !modern && !malformed: // The legacy era answers every well-formed request with 200.
		return http.StatusOK
	case code == protocol.CodeMethodNotFound:
		return http.StatusNotFound
	default:
		return http.StatusBadRequest
	}
}
