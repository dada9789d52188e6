package httpapi

import (
	"strconv"

	"github.com/tabwire/tabwire/shared/base/fault"
)

// Query returns a query parameter, or "".
func (x *Exchange) Query(name string) string { return x.Request.URL.Query().Get(name) }

// ID is the {id} in the route's path.
func (x *Exchange) ID() string { return x.Request.PathValue("id") }

// Flag reads a query parameter that is true or false, and false when absent.
func (x *Exchange) Flag(name string) (bool, error) {
	text := x.Query(name)
	value, err := strconv.ParseBool(text)
	if err != nil && text != "" {
		return false, fault.BadRequest.New("%s must be true or false", name)
	}
	return value, nil
}

// Number reads a query parameter that is a whole number, and zero when absent.
func (x *Exchange) Number(name string) (int64, error) {
	const bits = 43 // This fits a date in milliseconds, and cannot overflow as a time.Duration.
	text := x.Query(name)
	value, err := strconv.ParseUint(text, 10, bits)
	if err != nil && text != "" {
		return 0, fault.BadRequest.New("%s must be a whole number", name)
	}
	return int64(value), nil
}
