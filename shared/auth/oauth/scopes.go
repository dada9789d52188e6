package oauth

import (
	"slices"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/origin"
)

// Scope is something that the owner can grant.
type Scope struct {
	Name access.Scope
	// Meaning is for the person who is asked to consent.
	Meaning string
	implies access.Scope
}

// scopes is in the order in which they are shown and listed.
var scopes = []Scope{
	{access.ScopeTabsRead, "See your connected tabs, their tools, tasks and state", ""},
	{access.ScopeTabsCall, "Run tools in your tabs, acting as you on those sites. Includes seeing them", access.ScopeTabsRead},
	{access.ScopeBackupsWrite, "Make, read, restore and delete backups of your tabs' files", ""},
	{access.ScopeBrokerRead, "See the servers, personas and sessions of launched agents", ""},
	{access.ScopeBrokerWrite, "End agents' sessions and delete personas. Includes seeing them", access.ScopeBrokerRead},
	{access.ScopeAuditRead, "Read the record of everyone's calls", ""},
	{access.ScopeAdmin, "Manage this server: pairing, settings, grants and the password", ""},
}

// Scopes is all that the owner can grant.
func Scopes() []Scope { return slices.Clone(scopes) }

// known returns those of some names that are our scopes. Hosts add others, such as openid and offline_access.
func known(names []string, withAdmin bool) []Scope {
	return slices.DeleteFunc(Scopes(), func(scope Scope) bool {
		return !slices.Contains(names, string(scope.Name)) || (scope.Name == access.ScopeAdmin && !withAdmin)
	})
}

func namesOf(scopes []Scope) []string {
	names := make([]string, len(scopes))
	for i, scope := range scopes {
		names[i] = string(scope.Name)
	}
	return names
}

// withImplied returns the scopes, and the narrower ones that they include.
func withImplied(scopes []Scope) (held []access.Scope) {
	for _, scope := range scopes {
		for _, name := range []access.Scope{scope.implies, scope.Name} {
			if name != "" && !slices.Contains(held, name) {
				held = append(held, name)
			}
		}
	}
	return held
}

// Resource is the URL of an audience.
func (s *Server) Resource(audience access.Audience) string {
	return s.settings.BaseURL() + string(audience)
}

// resourceMeant reads RFC 8707's parameter, which hosts spell in several ways. It returns "" if there is none.
func (s *Server) resourceMeant(given []string) (resource string, err error) {
	for _, text := range slices.DeleteFunc(slices.Clone(given), func(text string) bool { return text == "" }) {
		var meant string
		switch origin.CanonicalURL(text) {
		case origin.CanonicalURL(s.Resource(access.AudienceGateway)), origin.CanonicalURL(s.settings.BaseURL()):
			meant = s.Resource(access.AudienceGateway)
		case origin.CanonicalURL(s.Resource(access.AudienceAPI)):
			meant = s.Resource(access.AudienceAPI)
		}
		if meant == "" || (resource != "" && meant != resource) {
			return "", InvalidTarget.New("resource must be one of %s and %s", s.Resource(access.AudienceGateway), s.Resource(access.AudienceAPI))
		}
		resource = meant
	}
	return resource, nil
}
