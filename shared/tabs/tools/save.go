package tools

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/postgres"
	"github.com/tabwire/tabwire/shared/tabs/tools/internal/store"
)

// arrivingMax bounds one tab's catalogs in one process, and so how many another tab's can wait behind.
const arrivingMax = 4

// sender has the owner too, so that nobody can use up the places of another's client.
type sender struct {
	owner    access.Subject
	clientID string
}

type arrival struct {
	sender
	tools  []byte
	pushed bool
}

// Push stores the catalog of a tab that announces its changes. admit is called
// once the catalog is known to be acceptable, and says whether the tab is.
func (c *Catalogs) Push(owner access.Subject, clientID string, array json.RawMessage, admit func() (bool, error)) error {
	from := sender{owner, clientID}
	return c.withinLimit(from, func() error {
		tools, err := parse(c.limits, array)
		if err != nil {
			return err
		}
		if admitted, err := admit(); !admitted || err != nil {
			return err
		}
		return c.save(arrival{from, wire.Encode(tools), true})
	})
}

// Answered stores a tab's result for a command of [Caller].
func (c *Catalogs) Answered(owner access.Subject, clientID string, result []byte) error {
	from := sender{owner, clientID}
	return c.withinLimit(from, func() error { return c.save(arrival{from, wire.Encode(c.toolsIn(result)), false}) })
}

// withinLimit refuses a flood before any of it is parsed.
func (c *Catalogs) withinLimit(from sender, receive func() error) error {
	defer c.countArriving(from, -1)
	if c.countArriving(from, 1) > arrivingMax {
		return fault.TooMany.New("This client is at the limit of %d catalogs being stored at once: try again shortly", arrivingMax)
	}
	return receive()
}

func (c *Catalogs) countArriving(from sender, change int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.arriving[from] += change; c.arriving[from] == 0 {
		delete(c.arriving, from)
	}
	return c.arriving[from]
}

// save shares a commit with the catalogs of other tabs, so that a crowd takes one connection, and one more for large ones.
func (c *Catalogs) save(a arrival) error {
	if _, err := c.saves.Do(a, len(a.tools)); err != nil {
		return fmt.Errorf("store the tools of %s: %w", a.clientID, err)
	}
	return nil
}

func storeArrivals(ctx context.Context, db postgres.Querier, batch []arrival) ([]struct{}, error) {
	var p store.StoreParams
	for _, a := range batch {
		p.ClientIds = append(p.ClientIds, a.clientID)
		p.Owners = append(p.Owners, string(a.owner))
		p.Tools = append(p.Tools, a.tools)
		p.Pushed = append(p.Pushed, a.pushed)
	}
	return make([]struct{}, len(batch)), store.New(db).Store(ctx, p)
}
