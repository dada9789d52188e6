package broker

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/broker/issuer"
)

func (b *Broker) connectRemote(ctx context.Context, s session, server wire.Server, c *connection) (entry *wire.MCPEntry, err error) {
	asking, cancel := context.WithDeadline(ctx, s.deadline)
	defer cancel()
	if c.URL, err = b.destination(asking, server); err != nil {
		return nil, issuerFailure(err)
	}
	if s.keys.Holder.Binding == wire.BindMTLS && (!strings.HasPrefix(c.URL, "https:") || (strings.HasPrefix(c.URL, b.settings.BaseURL()+"/") && b.settings.TLSCert == "")) {
		return nil, unresolved.New("%s cannot check a client certificate", c.URL)
	}
	if server.Credential != "" && c.URL != b.relayURL(c.Slug) {
		c.warn("its vault credential is not used, since the token goes to %s", c.URL)
	}
	ask := issuer.Ask{
		Slug: c.Slug, Resource: server.Endpoint, Scopes: c.scopesOf(c.bound), Lifetime: time.Until(s.ceiling), Holder: s.keys.Holder,
	}
	token, err := b.issuer.Mint(asking, ask)
	if err != nil {
		return nil, issuerFailure(err)
	}

	entry = &wire.MCPEntry{Type: server.Transport, URL: c.URL, Headers: map[string]string{"Authorization": "Bearer " + token.Value}}
	if ask.Holder.Binding != "" {
		entry = throughCLI(wire.LaunchedConnect, server.Transport, c.URL)
		entry.Env[wire.EnvLaunchToken] = token.Value
	}
	refusal := c.accept(ask, token)
	if entry.WouldExpand() || !httpguts.ValidHeaderFieldValue(token.Value) {
		refusal = unresolved.New("The issuer's token or passthrough has characters that a host would misread")
	}
	if err := cmp.Or(b.keepToken(ctx, s.id, server, c, ask, token, refusal != nil), refusal); err != nil {
		return nil, err
	}
	return entry, nil
}

func issuerFailure(err error) error {
	if errors.Is(err, issuer.ErrContract) {
		return fault.BadGateway.New("No agent can be launched: %v", err)
	}
	return unresolved.New("The issuer gave no token: %v", err)
}

// destination is where the agent sends its token. Only our own passthrough knows a local server.
func (b *Broker) destination(ctx context.Context, server wire.Server) (url string, err error) {
	if server.Slug == wire.TabsSlug || b.settings.Broker.Mode == config.ModeBroker {
		return server.Endpoint, nil
	}
	if server.Source == wire.SourceOrg {
		url, err = b.issuer.Passthrough(ctx, server.Slug)
	}
	return cmp.Or(url, b.relayURL(server.Slug)), err
}

func (b *Broker) relayURL(slug string) string { return b.own.Resource(access.RelayAudience(slug)) }

// clockSlack keeps rounding, and the time that an exchange takes, from being reported.
const clockSlack = time.Minute

// accept holds a token to what was asked for, and notes where it gives less.
func (c *connection) accept(ask issuer.Ask, token issuer.Token) error {
	c.tools = access.LaunchOf(c.Slug, token.Scopes).Tools
	switch {
	case len(c.tools) < len(token.Scopes) || !includes(c.bound, c.tools):
		return unresolved.New("The issuer gave wider scopes than were asked for, so the token is revoked")
	case len(c.tools) == 0:
		return unresolved.New("The issuer granted none of its tools")
	case ask.Holder.Binding != "" && token.Confirmation == access.Confirmation{}:
		return unresolved.New("The issuer did not bind the token by %s, so it is revoked", ask.Holder.Binding)
	case !includes(c.tools, c.bound):
		c.warn("the issuer granted only %s", strings.Join(c.tools, ", "))
	}
	if token.Lifetime > ask.Lifetime+clockSlack {
		c.warn("its token outlives the session's ceiling, unless the issuer revokes it when asked")
	} else if token.Lifetime > 0 && token.Lifetime < ask.Lifetime-clockSlack {
		c.warn("its token expires in %s, before the session does", token.Lifetime.Round(time.Second))
	}
	return nil
}
