package notify

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	relistenDelay = 500 * time.Millisecond
	// quietLimit is how long a silent connection is trusted before LISTEN is repeated to test it.
	quietLimit    = 30 * time.Second
	listenTimeout = 5 * time.Second
)

// keepListening calls tried after each attempt to LISTEN, whether it worked or not.
func (n *Node) keepListening(ctx context.Context, tried func()) {
	healthy := true
	for {
		err := n.listenOnce(ctx, func() {
			if !healthy {
				n.log.Info("the database is back")
			}
			healthy = true
			tried()
		})
		tried()
		if healthy && ctx.Err() == nil {
			n.log.Warn("lost the database connection that listens for other instances; retrying", "error", err)
		}
		healthy = false
		if !sleep(ctx, relistenDelay) {
			return
		}
	}
}

func (n *Node) listenOnce(ctx context.Context, listening func()) error {
	conn, err := n.db.ConnectToListen(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(context.WithoutCancel(ctx)) }()
	for {
		attempt, cancel := context.WithTimeout(ctx, listenTimeout)
		_, err := conn.Exec(attempt, "LISTEN "+channel(n.ID))
		cancel()
		if err != nil {
			return err
		}
		listening()
		if err := n.receive(ctx, conn); err != nil {
			return err
		}
	}
}

// receive dispatches hints until the connection is due for a test, or fails.
func (n *Node) receive(ctx context.Context, conn *pgx.Conn) error {
	period, cancel := context.WithTimeout(ctx, quietLimit)
	defer cancel()
	for {
		notification, err := conn.WaitForNotification(period)
		if period.Err() != nil && err != nil {
			return ctx.Err()
		}
		if err != nil {
			return err
		}
		for text := range strings.FieldsSeq(notification.Payload) {
			// A newer release may send topics that this one lacks.
			if topic, id, _ := strings.Cut(text, ":"); n.handlers[topic] != nil {
				n.handlers[topic](id)
			}
		}
	}
}
