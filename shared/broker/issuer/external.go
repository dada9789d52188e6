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

// timeout limits each method of [external], including all the requests that it makes.
const timeout = 5 * time.Second

// external is an issuer at another authorization server, which we use as a standard OAuth client.
type external struct {
	settings config.Broker
	metadata cached[metadata]
	appToken cached[appToken]
}

func (o *external) Name() string { return o.settings.Issuer }

func (o *external) Mint(ctx context.Context, request TokenRequest) (Token, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	m, err := o.compatibleMetadata(ctx)
	if err != nil {
		return Token{}, err
	}
	spec, err := request.toSpec()
	if err != nil {
		return Token{}, err
	}
	var reply tokenReply
	err = o.withAppToken(ctx, m, request.Holder, func(app tokenReply) (err error) {
		reply, err = o.requestToken(ctx, m, request.Holder, url.Values{
			"grant_type":            {oauth.GrantTokenExchange},
			"requested_token_type":  {oauth.AccessTokenType},
			"subject_token":         {app.Value},
			"subject_token_type":    {oauth.AccessTokenType},
			"scope":                 {strings.Join(spec.Scopes, " ")},
			"audience":              {spec.Slug},
			"resource":              {spec.Resource},
			oauth.LifetimeParameter: {strconv.Itoa(int(spec.Lifetime.Seconds()))},
		})
		return err
	})
	if err != nil {
		return Token{}, fmt.Errorf("cannot get a token: %w", err)
	}
	token := Token{Value: reply.Value, Scopes: spec.Scopes, Lifetime: secondsToDuration(reply.ExpiresIn)}
	if reply.Scope != nil {
		token.Scopes = strings.Fields(*reply.Scope)
	}
	if reply.isBound(m, spec.Confirmation) {
		token.Confirmation = spec.Confirmation
	}
	return token, nil
}

// appToken is the broker's own client-credentials token, which it exchanges for a launch's token. It is
// bound to the same key as that token, because an issuer that binds a client's tokens binds all of them, and
// exchanges a token only for its holder.
type appToken struct {
	tokenReply
	holder wire.HolderKey
}

// withAppToken calls use with an app token. If the issuer refuses a cached token, which it may have
// forgotten, withAppToken gets a new one and calls use once more.
func (o *external) withAppToken(
	ctx context.Context, m metadata, holder wire.HolderKey, use func(tokenReply) error,
) error {
	if token, fresh := o.appToken.get(); fresh && token.holder == holder {
		if err := use(token.tokenReply); !errors.Is(err, errRefused) {
			return err
		}
		o.appToken.clear()
	}
	reply, err := o.requestToken(ctx, m, holder, url.Values{"grant_type": {oauth.GrantClientCredentials}})
	if err != nil {
		return fmt.Errorf("sign in as %s: %w", o.settings.ClientID, err)
	}
	lifetime := cmp.Or(secondsToDuration(reply.ExpiresIn), time.Minute)
	o.appToken.set(appToken{tokenReply: reply, holder: holder}, lifetime*4/5) // Renew it before it expires.
	return use(reply)
}

type tokenReply struct {
	Value     string      `json:"access_token"`
	Type      string      `json:"token_type"`
	ExpiresIn json.Number `json:"expires_in"`
	Scope     *string     `json:"scope"`
}

// tokenPattern is the token syntax of RFC 6750. Such a token is safe in a header and in a host's file.
var tokenPattern = regexp.MustCompile(`^[\w.~+/-]+=*$`)

func (o *external) requestToken(
	ctx context.Context, m metadata, key wire.HolderKey, form url.Values,
) (tokenReply, error) {
	endpoint := m.endpointsFor(key.Binding == wire.BindMTLS).Token
	body, err := o.post(ctx, m, "token_endpoint", endpoint, key, form)
	if err != nil {
		return tokenReply{}, err
	}
	var reply tokenReply
	if err := json.Unmarshal(body, &reply); err != nil || !tokenPattern.MatchString(reply.Value) {
		return tokenReply{}, errors.New("the issuer's reply has no usable access_token")
	}
	return reply, nil
}

func (r tokenReply) needsProof() bool { return strings.EqualFold(r.Type, dpop.Scheme) }

// isBound reports whether the issuer bound the token as it was asked to. A JWT says so in its cnf claim. For
// an opaque token, the only evidence is the token type and the issuer's metadata.
func (r tokenReply) isBound(m metadata, asked access.Confirmation) bool {
	if asked.Key != "" && !r.needsProof() {
		return false
	}
	if claimed, isJWT := confirmationClaim(r.Value); isJWT {
		return claimed == asked
	}
	if asked.Certificate == "" {
		return true
	}
	return m.BindsCertificates && strings.HasPrefix(m.endpointsFor(true).Token, "https:")
}

// confirmationClaim reads a JWT's cnf claim. It does not verify the signature, since the token came straight
// from the issuer.
func confirmationClaim(token string) (cnf access.Confirmation, isJWT bool) {
	parsed, err := jwt.ParseSigned(token, jwks.Asymmetric)
	if err != nil {
		return access.Confirmation{}, false
	}
	var claims struct {
		Confirmation access.Confirmation `json:"cnf"`
	}
	err = parsed.UnsafeClaimsWithoutVerification(&claims)
	return claims.Confirmation, err == nil
}

// secondsToDuration returns at most a year, and 0 for anything but a positive number.
func secondsToDuration(seconds json.Number) time.Duration {
	n, _ := seconds.Float64()
	return time.Duration(max(0, min(n, 365*24*60*60)) * float64(time.Second))
}

// Revoke tries even if the issuer now speaks another version of the contract, so that no token is left valid
// for that reason.
func (o *external) Revoke(ctx context.Context, token string) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	m, err := o.discover(ctx)
	if err != nil {
		return err
	}
	if err := o.postRevocation(ctx, m, token); err != nil {
		return fmt.Errorf("cannot revoke a token: %w", errors.Join(err, m.checkContract()))
	}
	return nil
}

func (o *external) postRevocation(ctx context.Context, m metadata, token string) error {
	key, err := dpop.NewKey(o.settings)
	if err != nil {
		return err
	}
	endpoint := m.endpointsFor(key.Binding == wire.BindMTLS).Revocation
	form := url.Values{"token": {token}, "token_type_hint": {"access_token"}}
	_, err = o.post(ctx, m, "revocation_endpoint", endpoint, key, form)
	return err
}

func (o *external) Passthrough(ctx context.Context, slug string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	m, err := o.compatibleMetadata(ctx)
	if err != nil || m.Passthrough == "" {
		return "", err
	}
	if err := checkEndpoint("mcp_passthrough_endpoint", m.Passthrough); err != nil {
		return "", err
	}
	return url.JoinPath(m.Passthrough, slug)
}
