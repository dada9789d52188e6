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

// connectRemote gets and stores a token for an http or sse server, and returns the server's entry for the
// agent's configuration.
func (b *Broker) connectRemote(
	ctx context.Context, s session, server wire.Server, c *connection,
) (*wire.MCPEntry, error) {
	issuerCtx, cancel := context.WithDeadline(ctx, s.deadline)
	defer cancel()
	url, err := b.destination(issuerCtx, server)
	if err != nil {
		return nil, issuerFailure(err)
	}
	c.URL = url
	if s.keys.Holder.Binding == wire.BindMTLS && !b.canCheckCertificate(url) {
		return nil, unresolved.New("%s cannot check a client certificate", url)
	}
	if server.Credential != "" && url != b.relayURL(c.Slug) {
		c.warn("its vault credential is not used, since the token goes to %s", url)
	}
	request := issuer.TokenRequest{
		Slug:     c.Slug,
		Resource: server.Endpoint,
		Scopes:   c.scopesOf(c.bound),
		Lifetime: time.Until(s.ceiling),
		Holder:   s.keys.Holder,
	}
	token, err := b.issuer.Mint(issuerCtx, request)
	if err != nil {
		return nil, issuerFailure(err)
	}

	entry := remoteEntry(server.Transport, url, token.Value, request.Holder)
	refusal := c.accept(request, token)
	if entry.WouldExpand() || !httpguts.ValidHeaderFieldValue(token.Value) {
		refusal = unresolved.New("The issuer's token or passthrough has characters that a host would misread")
	}
	// A refused token is stored too, so that it gets revoked.
	if err := b.storeToken(ctx, s.id, server, c, token, refusal != nil); err != nil {
		return nil, err
	}
	if refusal != nil {
		return nil, refusal
	}
	return entry, nil
}

// canCheckCertificate reports whether a client certificate can reach url. That takes https, and if url is
// ours, this server must terminate TLS itself.
func (b *Broker) canCheckCertificate(url string) bool {
	if !strings.HasPrefix(url, "https:") {
		return false
	}
	ours := strings.HasPrefix(url, b.settings.BaseURL()+"/")
	return !ours || b.settings.TLSCert != ""
}

// remoteEntry lets the host send a bearer token itself. A bound token goes through the CLI, which can prove
// possession of the key.
func remoteEntry(transport, url, token string, holder wire.HolderKey) *wire.MCPEntry {
	if holder.Binding == "" {
		return &wire.MCPEntry{Type: transport, URL: url, Headers: map[string]string{"Authorization": "Bearer " + token}}
	}
	entry := throughCLI(wire.LaunchedConnect, transport, url)
	entry.Env[wire.EnvLaunchToken] = token
	return entry
}

// issuerFailure fails the whole launch if the issuer speaks another contract. Any other error leaves out
// only one server.
func issuerFailure(err error) error {
	if errors.Is(err, issuer.ErrContract) {
		return fault.BadGateway.New("No agent can be launched: %v", err)
	}
	return unresolved.New("The issuer gave no token: %v", err)
}

// destination returns the URL to which the agent sends its token. Only an organisation's server can go
// through the issuer's passthrough, since the issuer does not know local servers.
func (b *Broker) destination(ctx context.Context, server wire.Server) (string, error) {
	if server.Slug == wire.TabsSlug || b.settings.Broker.Mode == config.ModeBroker {
		return server.Endpoint, nil
	}
	if server.Source != wire.SourceOrg {
		return b.relayURL(server.Slug), nil
	}
	url, err := b.issuer.Passthrough(ctx, server.Slug)
	if err != nil {
		return "", err
	}
	return cmp.Or(url, b.relayURL(server.Slug)), nil
}

func (b *Broker) relayURL(slug string) string {
	return b.authServer.Resource(access.RelayAudience(slug))
}

// clockSlack is the difference in a token's lifetime that causes no warning. It allows for rounding, and for
// the time that an exchange takes.
const clockSlack = time.Minute

// accept refuses a token that allows more than was asked for, and warns if it allows less. It sets c.tools.
func (c *connection) accept(request issuer.TokenRequest, token issuer.Token) error {
	c.tools = access.LaunchOf(c.Slug, token.Scopes).Tools
	switch {
	case len(c.tools) < len(token.Scopes) || !includes(c.bound, c.tools):
		return unresolved.New("The issuer gave wider scopes than were asked for, so the token is revoked")
	case len(c.tools) == 0:
		return unresolved.New("The issuer granted none of its tools")
	case request.Holder.Binding != "" && token.Confirmation == access.Confirmation{}:
		return unresolved.New("The issuer did not bind the token by %s, so it is revoked", request.Holder.Binding)
	case !includes(c.tools, c.bound):
		c.warn("the issuer granted only %s", strings.Join(c.tools, ", "))
	}
	if token.Lifetime > request.Lifetime+clockSlack {
		c.warn("its token outlives the session's ceiling, unless the issuer revokes it when asked")
	} else if token.Lifetime > 0 && token.Lifetime < request.Lifetime-clockSlack {
		c.warn("its token expires in %s, before the session does", token.Lifetime.Round(time.Second))
	}
	return nil
}
