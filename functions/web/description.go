package web

import (
	"bytes"
	_ "embed"
	"net/http"
	"sync"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// openAPI is generated beforehand, by infra/generate.
//
//go:embed openapi.json
var openAPI []byte

// DescribedURL is the address in openapi.json, which a server replaces with its own.
const DescribedURL = "http://127.0.0.1:8888"

func description(publicURL string) httpapi.Handler {
	escaped := wire.Encode(publicURL)
	// Anyone may ask for it, so all share one copy.
	ours := sync.OnceValue(func() []byte {
		return bytes.ReplaceAll(openAPI, []byte(DescribedURL), escaped[1:len(escaped)-1])
	})
	return func(x *httpapi.Exchange) error { return x.RawJSON(http.StatusOK, ours()) }
}
