package web

import (
	"bytes"
	_ "embed"
	"net/http"

	"github.com/tabwire/tabwire/shared/httpapi"
	"github.com/tabwire/tabwire/shared/wire"
)

// openAPI is generated beforehand, by ./openapi, so that this Lambda links none of what it describes.
//
//go:embed openapi.json
var openAPI []byte

// DescribedURL is the address in openapi.json, which a server replaces with its own.
const DescribedURL = "http://127.0.0.1:8888"

func description(publicURL string) httpapi.Handler {
	escaped := wire.Encode(publicURL)
	return func(x *httpapi.Exchange) error {
		return x.RawJSON(http.StatusOK, bytes.ReplaceAll(openAPI, []byte(DescribedURL), escaped[1:len(escaped)-1]))
	}
}
