package oauth

import (
	"context"
	"fmt"
	"time"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/oauth/internal/store"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/postgres"
)

// console is our own page. It has no redirect, so the login page cannot give anyone a code in its name.
var console = Client{Metadata: Metadata{ID: wire.ConsoleClientID, Name: "The Tabwire console", AuthMethod: authNone}}

const (
	consoleLinkLifetime = 15 * time.Minute
	// consoleIdle is short, since a page that crashes leaves its grant behind.
	consoleIdle = 12 * time.Hour
)

// NewConsoleLink returns an address that logs one page in as the owner.
func (s *Server) NewConsoleLink(ctx context.Context) (wire.ConsoleLink, error) {
	code, err := s.grantToConsole(ctx)
	// In the fragment, the code stays out of logs and Referer headers.
	return wire.ConsoleLink{URL: s.settings.BaseURL() + "/console#code=" + code, ExpiresAt: time.Now().Add(consoleLinkLifetime).UnixMilli()}, err
}

func (s *Server) grantToConsole(ctx context.Context) (code string, err error) {
	code = newSecret()
	err = s.store.CreateGrant(ctx, store.CreateGrantParams{
		ID: wire.NewID(), ClientID: console.ID, ClientName: console.Name, Resource: s.Resource(access.AudienceAPI), Scopes: namesOf(scopes),
		CodeHash: access.Hash(code), CodeSeconds: consoleLinkLifetime.Seconds(),
	})
	if err != nil {
		return "", fmt.Errorf("store the console's grant: %w", err)
	}
	return code, nil
}

// EndConsoleLogins returns once no login or link made so far works at any instance.
func (s *Server) EndConsoleLogins(ctx context.Context) error {
	defer access.WaitForTokenCacheExpiry(s.settings.Timing)
	if err := s.store.DeleteGrantsOfClient(ctx, console.ID); err != nil {
		return fmt.Errorf("end the console's logins: %w", err)
	}
	return nil
}

// ConsoleLogin gives the console its tokens, for the owner's password or the code of a link.
func (s *Server) ConsoleLogin(ctx context.Context, from Source, login wire.ConsoleLogin) (tokens Tokens, err error) {
	if (login.Code == "") == (login.Password == "") {
		return tokens, fault.BadRequest.New("Give either password or code")
	}
	if login.Code == "" {
		if err = s.CheckPassword(ctx, from, login.Password); err == nil {
			login.Code, err = s.grantToConsole(ctx)
		}
		if err != nil {
			return tokens, err
		}
	}
	return s.redeem(ctx, console, "", func(q *store.Queries) (grant, error) {
		row, err := q.LockGrantByCode(ctx, access.Hash(login.Code))
		// A second click on a link is no sign of theft, so it leaves the first login alone.
		if postgres.NoRows(err) || (err == nil && (row.ClientID != console.ID || row.Redeemed)) {
			err = InvalidGrant.New("That link is used up or has expired.")
		}
		return grant{id: row.ID, resource: row.Resource, scopes: row.Scopes}, err
	})
}
