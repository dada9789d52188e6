// Package tools owns the stored copy of each tab's tool catalog. Our tabs
// push theirs; ShadowClaw's have to be asked.
package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/memo"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/groupcommit"
	"github.com/tabwire/tabwire/shared/db/postgres"
	"github.com/tabwire/tabwire/shared/tabs/queue"
	"github.com/tabwire/tabwire/shared/tabs/tools/internal/store"
)

// Catalogs reads and changes the stored catalogs.
type Catalogs struct {
	store  *store.Queries
	queue  *queue.Queue
	limits config.Limits
	reads  *groupcommit.Lane[[]wire.Client, map[string]*storedCopy]
	saves  *groupcommit.Lane[arrival, struct{}]

	mu       sync.Mutex // guards arriving
	arriving map[sender]int
}

// New returns the catalogs in a database.
func New(db *postgres.DB, commands *queue.Queue, limits config.Limits) *Catalogs {
	return &Catalogs{
		store: store.New(db), queue: commands, limits: limits, arriving: map[sender]int{},
		reads: groupcommit.NewLane(groupcommit.NewWriter(db), readCopies),
		saves: groupcommit.NewLane(groupcommit.NewWriter(db), storeArrivals),
	}
}

// parse returns the tools that are acceptable, and what is wrong with the first one that is not.
func parse(limits config.Limits, array json.RawMessage) (tools []wire.Tool, problem error) {
	definitions, problem := wire.Elements("tools", array, limits.Tools)
	if len(definitions) > limits.Tools {
		problem = fault.TooLarge.New("The catalog has over %d tools (TABWIRE_MAX_TOOLS)", limits.Tools)
		definitions = definitions[:limits.Tools]
	}
	tools, seen, room := []wire.Tool{}, map[string]bool{}, limits.Catalog
	for i, definition := range definitions {
		tool, err := parseOne(limits, i, definition)
		if err == nil && config.Size(len(definition)) > room {
			err = fault.TooLarge.New("The catalog is over %s (TABWIRE_MAX_CATALOG)", limits.Catalog)
		}
		if err == nil && seen[tool.Name] {
			err = fault.BadRequest.New("The catalog has two tools named %q", tool.Name)
		}
		if err == nil {
			tools, seen[tool.Name], room = append(tools, tool), true, room-config.Size(len(definition))
		} else if problem == nil {
			problem = err
		}
	}
	return tools, problem
}

func parseOne(limits config.Limits, index int, definition json.RawMessage) (wire.Tool, error) {
	var tool wire.Tool
	if err := wire.Decode(definition, &tool); err != nil {
		return tool, fault.BadRequest.New("tools[%d]: %v", index, err)
	}
	if tool.Name == "" {
		return tool, fault.BadRequest.New("tools[%d] has no name", index)
	}
	if err := wire.CheckName(fmt.Sprintf("tools[%d].name", index), tool.Name); err != nil {
		return tool, err
	}
	if config.Size(len(definition)) > limits.ToolDefinition {
		return tool, fault.TooLarge.New("The definition of tool %q is over %s (TABWIRE_MAX_TOOL_DEFINITION)", tool.Name, limits.ToolDefinition)
	}
	return tool, nil
}

// List returns the clients' catalogs, in the same order. It waits briefly for
// stale ones to be refreshed, however many tabs never answer.
func (c *Catalogs) List(ctx context.Context, clients []wire.Client) ([]wire.Catalog, error) {
	catalogs, stale, err := c.read(clients)
	c.refresh(ctx, stale)
	return catalogs, err
}

// Stored is [Catalogs.List] without asking any tab.
func (c *Catalogs) Stored(clients []wire.Client) ([]wire.Catalog, error) {
	catalogs, _, err := c.read(clients)
	return catalogs, err
}

func (c *Catalogs) read(clients []wire.Client) ([]wire.Catalog, map[*wire.Catalog]store.GetRow, error) {
	copies, err := c.reads.Do(clients, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("read the tool catalogs: %w", err)
	}
	catalogs, stale := make([]wire.Catalog, len(clients)), map[*wire.Catalog]store.GetRow{}
	for i, client := range clients {
		stored := copies[client.ClientID]
		catalogs[i] = wire.Catalog{ClientID: client.ClientID, Tools: stored.tools, Pushed: stored.Pushed}
		if !stored.Fresh && client.State.Reachable() {
			stale[&catalogs[i]] = stored.GetRow
		}
	}
	return catalogs, stale, nil
}

// storedCopy is shared among all who read at once, so its tools must not be changed.
type storedCopy struct {
	store.GetRow
	tools []wire.Tool
}

var parsed = memo.New(16<<20, func(stored []byte) []wire.Tool {
	tools := []wire.Tool{}
	_ = wire.Decode(stored, &tools) // It is empty, or was written by save.
	return tools
})

func readCopies(ctx context.Context, db postgres.Querier, wanted [][]wire.Client) ([]map[string]*storedCopy, error) {
	copies := map[string]*storedCopy{}
	for _, clients := range wanted {
		for _, client := range clients {
			copies[client.ClientID] = nil
		}
	}
	rows, err := store.New(db).Get(ctx, slices.Collect(maps.Keys(copies)))
	for _, row := range rows {
		copies[row.ClientID] = &storedCopy{row, parsed.Parse(row.Tools)}
	}
	return slices.Repeat([]map[string]*storedCopy{copies}, len(wanted)), err
}
