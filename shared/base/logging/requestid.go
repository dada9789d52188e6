package logging

import (
	"context"
	"math/rand/v2"
	"strconv"
	"strings"
)

// RequestIDHeader carries the id in both directions.
const RequestIDHeader = "X-Request-Id"

const requestIDLengthMax = 64

type requestKey struct{}

// WithRequestID names a request by the id that was offered, if that is short and plain, or else by a new one.
func WithRequestID(ctx context.Context, offered string) context.Context {
	if offered == "" || len(offered) > requestIDLengthMax || strings.ContainsFunc(offered, notPlain) {
		offered = strconv.FormatUint(rand.Uint64()|1<<63, 16) // Always 16 digits. It need not be secret.
	}
	return context.WithValue(ctx, requestKey{}, offered)
}

func notPlain(r rune) bool {
	alphanumeric := ('0' <= r && r <= '9') || ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z')
	return !alphanumeric && r != '-' && r != '_'
}

// RequestID is "" outside a request.
func RequestID(ctx context.Context) string {
	id, _ := ctx.Value(requestKey{}).(string)
	return id
}

// Detached has the request's id and nothing else, for work that should not keep the request in memory.
func Detached(ctx context.Context) context.Context {
	return WithRequestID(context.Background(), RequestID(ctx))
}
