package postgres

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/puddle/v2"

	"github.com/tabwire/tabwire/shared/base/fault"
)

// NoRows reports whether a query for one row found none.
func NoRows(err error) bool { return errors.Is(err, pgx.ErrNoRows) }

// Unavailable reports whether an error means that the database cannot serve
// anyone just now, as opposed to refusing one statement.
func Unavailable(err error) bool {
	if neverConnected(err) {
		return true
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		// These mean a failed connection, a lack of resources, a shutdown, a read-only standby after a failover,
		// and a transaction that was left idle.
		for _, class := range []string{"08", "53", "57", "25006", "25P03"} {
			if strings.HasPrefix(refusal.Code, class) {
				return true
			}
		}
		return false
	}
	_, network := errors.AsType[net.Error](err)
	return network || pgconn.SafeToRetry(err) || errors.Is(err, pgconn.ErrConnClosed) ||
		errors.Is(err, context.DeadlineExceeded) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// InDoubt reports whether a write that failed may have been committed all the same.
func InDoubt(err error) bool {
	return Unavailable(err) && !neverConnected(err) && !pgconn.SafeToRetry(err)
}

// neverConnected includes a closed pool, which a socket's last message can meet as the runner stops.
func neverConnected(err error) bool {
	_, failed := errors.AsType[*pgconn.ConnectError](err)
	return failed || errors.Is(err, puddle.ErrClosedPool)
}

// Outage is what callers are told while the database is [Unavailable].
func Outage() *fault.Error {
	return fault.Unavailable.New("The database is unavailable: try again shortly")
}
