// Package access owns who gets in: the control token, pairing and devices,
// origins and hosts, and the one function that turns a request into a principal.
package access

import (
	"strconv"

	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// Principal is whoever made a request.
type Principal struct {
	Subject Subject
	// App tells apart the programs that act for one subject: an OAuth client, or a launch.
	App    string
	Scopes []Scope
	// ActingSubject and ActingApp are whom a service says it acts for. They only go into the audit.
	ActingSubject, ActingApp string
	// Origin is the page that the request came from, if any.
	Origin string
	// Launch is set for a launched agent.
	Launch *Launch
	// BackupGrant is set for a tab that shows a command's token.
	BackupGrant *BackupGrant

	tokenHash   []byte    // of a control token or a device's
	accessToken presented // or else this, unless it is a service or a tab with no token
}

// BackupGrant is the backup that a command sent a tab to make or to restore. One to be made has no id yet.
type BackupGrant struct {
	CommandID string
	wire.BackupRef
	// Own is set if the backup is of the tab's own client id.
	Own bool
}

// Admin is the principal of the control token.
func Admin() Principal { return Principal{Subject: SubjectControl, Scopes: everyScope} }

// Key identifies the principal as the owner of commands, idempotency keys, MCP sessions and an active client.
func (p Principal) Key() string {
	if p.App == "" {
		return string(p.Subject)
	}
	return strconv.Quote(string(p.Subject)) + p.App
}

// PrincipalOfKey undoes [Principal.Key], to name a caller. The principal holds no scope.
func PrincipalOfKey(key string) Principal {
	quoted, err := strconv.QuotedPrefix(key)
	if err != nil {
		return Principal{Subject: Subject(key)}
	}
	subject, _ := strconv.Unquote(quoted)
	return Principal{Subject: Subject(subject), App: key[len(quoted):]}
}

// Has reports whether the principal holds the scope.
func (p Principal) Has(scope Scope) bool { return scope.MetBy(p.Scopes...) }

// Require refuses a principal that lacks the scope.
func (p Principal) Require(scope Scope) error {
	if !p.Has(scope) {
		return ScopeError{fault.Forbidden.New("Forbidden: this credential lacks the scope %s", scope), scope}
	}
	return nil
}

// Peer is the principal of a tab that dialled the runner under a trusted peer
// id. Its subject is also its only client id, so it cannot dodge a revocation.
func Peer(peerID string) Principal {
	return Principal{Subject: Subject(peerPrefix + peerID), Scopes: tabScopes}
}
