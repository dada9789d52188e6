// Package access owns who gets in: the control token, pairing and devices,
// origins and hosts, and the one function that turns a request into a principal.
package access

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tabwire/tabwire/shared/fault"
	"github.com/tabwire/tabwire/shared/wire"
)

// Scope is a thing that a principal may do.
type Scope string

// The scopes.
const (
	// ScopeClient is being a tab: streams, registering and results.
	ScopeClient Scope = "client"
	// ScopeGateway is using /mcp at all. The other scopes say what is there.
	ScopeGateway Scope = "gateway"
	// ScopeRelay is using a passthrough, which only a launched agent does.
	ScopeRelay Scope = "relay"
	// ScopeOneUpload and ScopeOneDownload are those of the token that comes with a command about a backup.
	ScopeOneUpload    Scope = "one-upload"
	ScopeOneDownload  Scope = "one-download"
	ScopeAuditRead    Scope = "audit:read"
	ScopeTabsRead     Scope = "tabs:read"
	ScopeTabsCall     Scope = "tabs:call"
	ScopeBackupsWrite Scope = "backups:write"
	ScopeBrokerRead   Scope = "broker:read"
	ScopeBrokerWrite  Scope = "broker:write"
	ScopeAdmin        Scope = "admin"
)

var (
	// Grantable is what any OAuth client may ask for, and what the service token holds.
	Grantable = []Scope{ScopeTabsRead, ScopeTabsCall, ScopeBackupsWrite, ScopeBrokerRead, ScopeBrokerWrite, ScopeAuditRead}

	everyScope = append([]Scope{ScopeClient, ScopeGateway, ScopeAdmin}, Grantable...)
	tabScopes  = []Scope{ScopeClient}
)

// Or is the scope of a route that either opens, such as one for both tabs and callers. Its handler tells them apart.
func (s Scope) Or(other Scope) Scope { return s + or + other }

const or = " or "

// Choices takes apart what [Scope.Or] joined.
func (s Scope) Choices() (choices []Scope) {
	for choice := range strings.SplitSeq(string(s), or) {
		choices = append(choices, Scope(choice))
	}
	return choices
}

// MetBy reports whether any of some scopes will do for this one.
func (s Scope) MetBy(held ...Scope) bool {
	for choice := range strings.SplitSeq(string(s), or) {
		if slices.Contains(held, Scope(choice)) {
			return true
		}
	}
	return false
}

// ScopeOfAction is what it takes to send a command. A backup's token would otherwise give a caller more than it has.
func ScopeOfAction(action string) Scope {
	if wire.IsBackupAction(action) {
		return ScopeBackupsWrite
	}
	return ScopeTabsCall
}

// Join writes scopes as OAuth does.
func Join(scopes []Scope) string { return strings.Trim(fmt.Sprint(scopes), "[]") }

// Principal is whoever made a request.
type Principal struct {
	Subject Subject
	// Client tells apart the programs that act for one subject.
	Client string
	Scopes []Scope
	// ActingSubject and ActingClient are whom a service says it acts for. They only go into the audit.
	ActingSubject, ActingClient string
	// Origin is the page that the request came from, if any.
	Origin string
	// Launch is set for a launched agent.
	Launch *Launch
	// Errand is set for a tab that shows a command's token.
	Errand *Errand

	tokenHash   []byte    // of a control token or a device's
	accessToken presented // or else this, unless it is a service or a tab with no token
}

// Errand is the backup that a command sent a tab to make or to restore. One to be made has no id yet.
type Errand struct {
	CommandID string
	wire.BackupRef
	// Own is set if the backup is of the tab's own client id.
	Own bool
}

// Owner is the principal of the control token.
func Owner() Principal { return Principal{Subject: SubjectControl, Scopes: everyScope} }

// Key identifies the principal as the owner of commands, idempotency keys, MCP sessions and an active client.
func (p Principal) Key() string {
	if p.Client == "" {
		return string(p.Subject)
	}
	return strconv.Quote(string(p.Subject)) + p.Client
}

// PrincipalOfKey undoes [Principal.Key], to name a caller. The principal holds no scope.
func PrincipalOfKey(key string) Principal {
	quoted, err := strconv.QuotedPrefix(key)
	if err != nil {
		return Principal{Subject: Subject(key)}
	}
	subject, _ := strconv.Unquote(quoted)
	return Principal{Subject: Subject(subject), Client: key[len(quoted):]}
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

// ScopeError says which scope a request needs, so that a host can ask for it.
type ScopeError struct {
	error
	Scope Scope
}

func (e ScopeError) Unwrap() error { return e.error }

// Audience is the part of the server that an access token is for, as a path under the public URL.
type Audience string

// The audiences.
const (
	AudienceGateway Audience = "/mcp"
	AudienceAPI     Audience = "/api"
)

// Audience is that of the routes which need this scope.
func (s Scope) Audience() Audience {
	switch s {
	case ScopeGateway:
		return AudienceGateway
	case ScopeRelay:
		return RelayAudience("")
	}
	return AudienceAPI
}

// Subject names a credential or, for a tab that has none, its origin. Client
// ids belong to subjects, so these names are stored.
type Subject string

// The subjects of the two shared tokens.
const (
	SubjectControl Subject = "control"
	subjectService Subject = "service"
)

const (
	devicePrefix = "device:"
	originPrefix = "origin:" // no token, and gets in at once
	guestPrefix  = "guest:"  // no token, and needs approval
	peerPrefix   = "peer:"   // no token, and came over WebRTC under a trusted id
)

// DeviceSubject is the subject of a paired device.
func DeviceSubject(deviceID string) Subject { return Subject(devicePrefix + deviceID) }

// Peer is the principal of a tab that dialled the runner under a trusted peer
// id. Its subject is also its only client id, so it cannot dodge a revocation.
func Peer(peerID string) Principal {
	return Principal{Subject: Subject(peerPrefix + peerID), Scopes: tabScopes}
}

// CheckClientID keeps peers to their own client ids, and everyone else off those.
func (s Subject) CheckClientID(clientID string) error {
	if clientID != string(s) && (strings.HasPrefix(clientID, peerPrefix) || strings.HasPrefix(string(s), peerPrefix)) {
		return fault.ClientTaken.New("The client id peer:ID is for the WebRTC peer ID alone, which may use no other")
	}
	return nil
}

// DeviceID is "" unless the subject is a paired device.
func (s Subject) DeviceID() string {
	if id, ok := strings.CutPrefix(string(s), devicePrefix); ok {
		return id
	}
	return ""
}

// NeedsApproval reports whether the subject's new clients are pending.
func (s Subject) NeedsApproval() bool { return strings.HasPrefix(string(s), guestPrefix) }

// IsTokenless reports whether the subject is an origin.
func (s Subject) IsTokenless() bool {
	return s.NeedsApproval() || strings.HasPrefix(string(s), originPrefix)
}

// Credential is the kind of proof behind the subject.
func (s Subject) Credential() wire.Credential {
	switch {
	case s == SubjectControl:
		return wire.CredentialControl
	case s.DeviceID() != "":
		return wire.CredentialDevice
	default:
		return wire.CredentialNone
	}
}

// Resembles reports whether two subjects are the same origin with no token,
// of which only one needs approval.
func (s Subject) Resembles(other Subject) bool {
	_, mine, _ := strings.Cut(string(s), ":")
	_, theirs, _ := strings.Cut(string(other), ":")
	return s != other && mine == theirs &&
		s.Credential() == wire.CredentialNone && other.Credential() == wire.CredentialNone
}
