package queue

import (
	"bytes"
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/postgres"
)

// withoutToken drops the control token that ShadowClaw's CLI puts in a backup's
// arguments, which must be neither stored nor handed to a tab.
func withoutToken(args json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(args, &fields) != nil || fields["token"] == nil {
		return args
	}
	delete(fields, "token")
	return wire.Encode(fields)
}

// ArgsToSend adds the token that a command about a backup comes with. It is stored nowhere.
func (q *Queue) ArgsToSend(d Delivery) []byte {
	if !wire.IsBackupAction(d.Action) {
		return d.Args
	}
	rest := bytes.TrimSpace(d.Args[1:]) // They are an object.
	if rest[0] != '}' {
		rest = append([]byte(","), rest...)
	}
	return fmt.Appendf(nil, `{"token":%q%s`, q.backupToken(d.CommandID), rest)
}

func (q *Queue) backupToken(commandID string) string {
	return fmt.Sprintf("%s%s_%x", access.BackupTokenPrefix, commandID, q.sign([]byte(commandID)))
}

// VerifyBackupToken accepts such a token until its command is answered or cancelled.
func (q *Queue) VerifyBackupToken(ctx context.Context, token string) (none access.Principal, err error) {
	commandID, _, _ := strings.Cut(strings.TrimPrefix(token, access.BackupTokenPrefix), "_")
	if subtle.ConstantTimeCompare([]byte(token), []byte(q.backupToken(commandID))) != 1 {
		return none, access.Unauthorized()
	}
	row, err := q.store.Underway(ctx, commandID)
	if postgres.NoRows(err) {
		return none, access.Unauthorized()
	}
	if err != nil {
		return none, fmt.Errorf("check a backup's token: %w", err)
	}
	p := access.Principal{Subject: access.Subject(row.Owner), BackupGrant: &access.BackupGrant{CommandID: commandID}}
	if row.Action == wire.ActionTriggerBackup {
		p.Scopes, p.BackupGrant.ClientID = []access.Scope{access.ScopeOneUpload}, row.ClientID
		return p, nil
	}
	var restore wire.RestoreArgs
	_ = json.Unmarshal(row.Args, &restore) // Bad arguments name no backup.
	p.Scopes, p.BackupGrant.BackupRef = []access.Scope{access.ScopeOneDownload}, wire.BackupRef{ClientID: cmp.Or(restore.FromClientID, row.ClientID), BackupID: restore.BackupID}
	p.BackupGrant.Own = p.BackupGrant.ClientID == row.ClientID
	return p, nil
}
