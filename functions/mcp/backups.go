package mcp

import (
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/server"
	"github.com/tabwire/tabwire/shared/tabs/target"
)

func triggerBackup(c *call) (server.ToolResult, error) {
	return c.sendAction(wire.ActionTriggerBackup)
}

// backupsOwner takes a name that fits no connected tab as it is, since backups outlive their tabs.
func (c *call) backupsOwner() (string, error) {
	wanted := c.text(targetArgument)
	if wanted == "" {
		return "", nil
	}
	if _, err := c.Registry.Get(c.ctx, wanted); !fault.NotFound.Is(err) {
		return wanted, err
	}
	clients, err := c.Registry.Reachable()
	if client, unresolved := target.Resolve(clients, wanted, 0); unresolved == nil {
		return client.ClientID, err
	}
	return wanted, err
}

func listBackups(c *call) (server.ToolResult, error) {
	clientID, err := c.backupsOwner()
	if err != nil {
		return server.ToolResult{}, err
	}
	list, err := c.archive.List(c.ctx, c.who, clientID)
	return jsonResult(list), err
}

func deleteBackup(c *call) (none server.ToolResult, err error) {
	ref := wire.BackupRef{BackupID: c.target("backupId")}
	if ref.ClientID, err = c.backupsOwner(); err != nil {
		return none, err
	}
	found, err := c.archive.Delete(c.ctx, c.who, ref)
	if err == nil && !found {
		err = fault.NotFound.New("No such backup: %s", ref.BackupID)
	}
	return jsonResult(wire.BackupDeleted{Success: true, Deleted: ref.BackupID}), err
}
