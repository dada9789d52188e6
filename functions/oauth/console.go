package oauth

import (
	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/audit"
	"github.com/tabwire/tabwire/shared/auth/oauth"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

func (f function) newConsoleLink(x *httpapi.Exchange) (wire.ConsoleLink, error) {
	return f.OAuth.NewConsoleLink(x.Context())
}

func (f function) consoleLogin(x *httpapi.Exchange) (tokens oauth.Tokens, err error) {
	// CORS lets in pages that anyone can publish, and they must not guess through the owner's browser.
	if sameOrigin.Check(x.Request) != nil {
		return tokens, fault.Forbidden.New("Only this server's own console can log in here")
	}
	var login wire.ConsoleLogin
	if err := x.Decode(&login); err != nil {
		return tokens, err
	}
	tokens, err = f.OAuth.ConsoleLogin(x.Context(), f.loginSource(x), login)
	f.auditWrongPassword(x, wire.ConsoleClientID, err)
	if err == nil {
		f.Audit.Begin(x.Context(), access.Principal{Subject: oauth.OwnerSubject, App: wire.ConsoleClientID}, "rest", x.Pattern()).End(audit.OK, 0)
	}
	return tokens, err
}
