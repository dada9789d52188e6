package server

import (
	"fmt"
	"net/http"
)

// Error is a JSON-RPC error.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    any    `json:"data,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// The codes that others also answer with.
const (
	CodeParse          = -32700
	CodeInvalidRequest = -32600
	CodeMethodNotFound = -32601
	CodeInvalidParams  = -32602
	CodeInternal       = -32603
)

const (
	codeNoResourceLegacy  = -32002
	codeHeaderMismatch    = -32020
	codeMissingCapability = -32021
	codeBadVersion        = -32022
)

func errorf(code int, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// InvalidParams is the error for a request that names something unknown, or has bad parameters.
func InvalidParams(format string, args ...any) error {
	return errorf(CodeInvalidParams, format, args...)
}

// NoSuchResource is the error for reading an unknown resource.
func (r *Request) NoSuchResource() error {
	code := codeNoResourceLegacy
	if r.Modern() {
		code = CodeInvalidParams
	}
	return &Error{code, "Resource not found", struct {
		URI string `json:"uri"`
	}{r.URI}}
}

// status is the HTTP status that carries the error. The legacy era puts all
// errors of a well-formed request inside a 200.
func (e *Error) status(modern bool) int {
	malformed := e.Code == CodeParse || e.Code == CodeInvalidRequest || e.Code == codeHeaderMismatch || e.Code == codeBadVersion
	switch {
	case !modern && !malformed:
		return http.StatusOK
	case e.Code == CodeMethodNotFound:
		return http.StatusNotFound
	default:
		return http.StatusBadRequest
	}
}
