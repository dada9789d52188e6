package oauth

import (
	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/oauth"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

func (d Deps) newConsoleLink(x *httpapi.Exchange) (wire.ConsoleLink, error) {
	return d.OAuth.NewConsoleLink(x.Context())
}

func (d Deps) consoleLogin(x *httpapi.Exchange) (tokens oauth.Tokens, err error) {
	// CORS lets in pages that anyone can publish, and they must not guess through the owner's browser.
	if sameOrigin.Check(x.Request) != nil {
		return tokens, fault.Forbidden.New("Only this server's own console can log in here")
	}
	var login wire.ConsoleLogin
	if err := x.Decode(&login); err != nil {
		return tokens, err
	}
	tokens, err = d.OAuth.ConsoleLogin(x.Context(), d.loginSource(x), login)
	d.auditWrongPassword(x, wire.ConsoleClientID, err)
	if err == nil {
		d.Audit.NewRecord(x.Context(), access.Principal{Subject: oauth.OwnerSubject, App: wire.ConsoleClientID}, "rest", x.Pattern()).End(nil)
	}
	return tokens, err
}
