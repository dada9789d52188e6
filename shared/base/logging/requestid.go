package logging

import (
	"context"
	"math/rand/v2"
	"strconv"
	"strings"
)

// RequestIDHeader carries the id in requests and in replies.
const RequestIDHeader = "X-Request-Id"

const requestIDLengthMax = 64

type requestKey struct{}

// WithRequestID returns a context that carries a request id. It uses the offered id if that is short and has
// only letters, digits, "-" and "_". Otherwise it generates one.
func WithRequestID(ctx context.Context, offered string) context.Context {
	id := offered
	if id == "" || len(id) > requestIDLengthMax || strings.ContainsFunc(id, invalidInID) {
		// Setting the top bit makes the id 16 digits long. It need not be unpredictable.
		id = strconv.FormatUint(rand.Uint64()|1<<63, 16)
	}
	return context.WithValue(ctx, requestKey{}, id)
}

func invalidInID(r rune) bool {
	alphanumeric := ('0' <= r && r <= '9') || ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z')
	return !alphanumeric && r != '-' && r != '_'
}

// RequestID returns the id of the current request, or "" outside a request.
func RequestID(ctx context.Context) string {
	id, _ := ctx.Value(requestKey{}).(string)
	return id
}

// Detached returns a context that has the request's id and nothing else. It is for background work that
// should not keep the request in memory.
func Detached(ctx context.Context) context.Context {
	return WithRequestID(context.Background(), RequestID(ctx))
}
