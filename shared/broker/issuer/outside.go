package issuer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/dpop"
	"github.com/tabwire/tabwire/shared/auth/jwks"
	"github.com/tabwire/tabwire/shared/auth/oauth"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// patience bounds each method, with all the requests that it makes.
const patience = 5 * time.Second

// outside is a standard OAuth client of another server.
type outside struct {
	settings config.Broker
	metadata cached[metadata]
	appToken cached[appToken]
}

func (o *outside) Name() string { return o.settings.Issuer }

func (o *outside) Mint(ctx context.Context, ask Ask) (Token, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	m, err := o.agree(ctx)
	if err != nil {
		return Token{}, err
	}
	order, err := ask.order()
	if err != nil {
		return Token{}, err
	}
	var reply tokenReply
	err = o.withAppToken(ctx, m, ask.Holder, func(app tokenReply) (err error) {
		reply, err = o.requestToken(ctx, m, ask.Holder, url.Values{
			"grant_type": {oauth.GrantTokenExchange}, "requested_token_type": {oauth.AccessTokenType},
			"subject_token": {app.Value}, "subject_token_type": {oauth.AccessTokenType},
			"scope": {strings.Join(order.Scopes, " ")}, "audience": {order.Slug}, "resource": {order.Resource},
			oauth.LifetimeParameter: {strconv.Itoa(int(order.Lifetime.Seconds()))},
		})
		return err
	})
	if err != nil {
		return Token{}, fmt.Errorf("cannot get a token: %w", err)
	}
	token := Token{Value: reply.Value, Scopes: order.Scopes, Lifetime: durationOf(reply.ExpiresIn)}
	if reply.Scope != nil {
		token.Scopes = strings.Fields(*reply.Scope)
	}
	if reply.isBound(m, order.Confirmation) {
		token.Confirmation = order.Confirmation
	}
	return token, nil
}

// appToken is bound as the session's token will be, since an issuer that binds
// a client's tokens binds all of them, and exchanges one only for its holder.
type appToken struct {
	tokenReply
	holder wire.HolderKey
}

// withAppToken tries once more if a token that it had kept is refused, since the issuer may have forgotten it.
func (o *outside) withAppToken(ctx context.Context, m metadata, holder wire.HolderKey, use func(tokenReply) error) error {
	if kept, fresh := o.appToken.get(); fresh && kept.holder == holder {
		if err := use(kept.tokenReply); !errors.Is(err, errRefused) {
			return err
		}
		o.appToken.drop()
	}
	reply, err := o.requestToken(ctx, m, holder, url.Values{"grant_type": {oauth.GrantClientCredentials}})
	if err != nil {
		return fmt.Errorf("sign in as %s: %w", o.settings.ClientID, err)
	}
	o.appToken.keep(appToken{reply, holder}, cmp.Or(durationOf(reply.ExpiresIn), time.Minute)*4/5)
	return use(reply)
}

type tokenReply struct {
	Value     string      `json:"access_token"`
	Type      string      `json:"token_type"`
	ExpiresIn json.Number `json:"expires_in"`
	Scope     *string     `json:"scope"`
}

// tokenPattern is RFC 6750's, so a token is harmless in a header and in a host's file.
var tokenPattern = regexp.MustCompile(`^[\w.~+/-]+=*$`)

func (o *outside) requestToken(ctx context.Context, m metadata, key wire.HolderKey, form url.Values) (reply tokenReply, err error) {
	body, err := o.post(ctx, m, "token_endpoint", m.endpointsFor(key.Binding == wire.BindMTLS).Token, key, form)
	if err == nil && (json.Unmarshal(body, &reply) != nil || !tokenPattern.MatchString(reply.Value)) {
		err = errors.New("the issuer's reply has no usable access_token")
	}
	return reply, err
}

func (r tokenReply) needsProof() bool { return strings.EqualFold(r.Type, dpop.Scheme) }

// isBound believes a JWT's own claim. Of an opaque token there is only the issuer's word.
func (r tokenReply) isBound(m metadata, asked access.Confirmation) bool {
	if asked.Key != "" && !r.needsProof() {
		return false
	}
	var claims struct {
		Confirmation access.Confirmation `json:"cnf"`
	}
	if parsed, err := jwt.ParseSigned(r.Value, jwks.Asymmetric); err == nil && parsed.UnsafeClaimsWithoutVerification(&claims) == nil {
		return claims.Confirmation == asked
	}
	return asked.Certificate == "" || (m.BindsCertificates && strings.HasPrefix(m.endpointsFor(true).Token, "https:"))
}

// durationOf is 0 for anything but a positive number of seconds, and a year at most.
func durationOf(seconds json.Number) time.Duration {
	n, _ := seconds.Float64()
	return time.Duration(max(0, min(n, 365*24*60*60)) * float64(time.Second))
}

// Revoke does not ask about the contract: a token should die even if its issuer has moved on.
func (o *outside) Revoke(ctx context.Context, token string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	m, err := o.discover(ctx)
	if err != nil {
		return err
	}
	key, err := dpop.NewKey(o.settings)
	if err == nil {
		endpoint := m.endpointsFor(key.Binding == wire.BindMTLS).Revocation
		_, err = o.post(ctx, m, "revocation_endpoint", endpoint, key, url.Values{"token": {token}, "token_type_hint": {"access_token"}})
	}
	if err != nil {
		return fmt.Errorf("cannot revoke a token: %w", errors.Join(err, m.checkContract()))
	}
	return nil
}

func (o *outside) Passthrough(ctx context.Context, slug string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	m, err := o.agree(ctx)
	if err != nil || m.Passthrough == "" {
		return "", err
	}
	if err := checkEndpoint("mcp_passthrough_endpoint", m.Passthrough); err != nil {
		return "", err
	}
	return url.JoinPath(m.Passthrough, slug)
}
