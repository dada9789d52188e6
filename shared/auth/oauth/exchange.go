package oauth

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/origin"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// The names in the contract between a broker and its issuer, which docs/broker-issuer.md describes.
const (
	BrokerContract = "1.0"

	GrantClientCredentials = "client_credentials"
	GrantTokenExchange     = "urn:ietf:params:oauth:grant-type:token-exchange"
	AccessTokenType        = "urn:ietf:params:oauth:token-type:access_token"
	// LifetimeParameter asks an exchange for a token that lasts so many seconds.
	LifetimeParameter = "requested_expires_in"
)

// BrokerGrantTypes is the grants that only the broker's client gets.
var BrokerGrantTypes = []string{GrantClientCredentials, GrantTokenExchange}

const (
	appTokenLifetime = 10 * time.Minute
	// everyServer is the scope of an app token that was not asked to be narrower.
	everyServer  = "mcp"
	ancestorsMax = 8
)

func (s *Server) issuesForBroker() bool {
	issuer := s.settings.Broker.Issuer
	return s.outside == nil && (issuer == "" || origin.CanonicalURL(issuer) == origin.CanonicalURL(s.settings.BaseURL()))
}

// provingClient is [Server.Client], and also the broker's, which can never ask for consent.
func (s *Server) provingClient(ctx context.Context, from Source, id string) (Client, error) {
	if b := s.settings.Broker; id == b.ClientID && b.ClientSecret != "" && s.issuesForBroker() {
		return Client{Metadata: Metadata{ID: id, AuthMethod: authBasic}, secretHash: access.Hash(b.ClientSecret), isBroker: true}, nil
	}
	return s.Client(ctx, from, id)
}

// grantToBroker binds the token to whatever the request proves that it holds.
func (s *Server) grantToBroker(r *http.Request, client Client, form url.Values) (Tokens, error) {
	if !client.isBroker {
		return Tokens{}, UnauthorizedClient.New("A token needs the owner's login")
	}
	shown, err := s.proofs.Shown(r)
	if err != nil {
		return Tokens{}, err
	}
	if form.Get("grant_type") == GrantClientCredentials {
		return s.appToken(r.Context(), scopesIn(form), shown)
	}
	return s.exchangeToken(r.Context(), form, shown)
}

func scopesIn(form url.Values) []string { return strings.Fields(strings.Join(form["scope"], " ")) }

// appToken follows RFC 6749, section 4.4.
func (s *Server) appToken(ctx context.Context, scopes []string, shown access.Confirmation) (Tokens, error) {
	if len(scopes) == 0 {
		scopes = []string{everyServer}
	}
	if slices.ContainsFunc(scopes, func(scope string) bool { return scope != everyServer && slugOf(scope) == "" }) {
		return Tokens{}, InvalidScope.New("Each scope must be %s, mcp:<slug>:<tool> or mcp:<slug>:*", everyServer)
	}
	if err := checkScopeSize(scopes); err != nil {
		return Tokens{}, err
	}
	return s.signBrokered(ctx, s.brokerClaims(useApp, jwt.Audience{s.Issuer() + TokenPath}, scopes, appTokenLifetime, shown))
}

// exchangeToken follows RFC 8693, without actor tokens.
func (s *Server) exchangeToken(ctx context.Context, form url.Values, shown access.Confirmation) (Tokens, error) {
	subject, err := s.subjectIn(ctx, form, shown)
	if err != nil {
		return Tokens{}, err
	}
	order, err := s.orderIn(form)
	if err != nil {
		return Tokens{}, err
	}
	order.Confirmation = shown
	c, err := s.claimsFor(order, useExchanged)
	if err == nil {
		err = c.keepWithin(subject)
	}
	if err != nil {
		return Tokens{}, err
	}
	tokens, err := s.signBrokered(ctx, c)
	tokens.IssuedType = AccessTokenType
	return tokens, err
}

func (s *Server) subjectIn(ctx context.Context, form url.Values, shown access.Confirmation) (claims, error) {
	if form.Get("subject_token_type") != AccessTokenType || cmp.Or(form.Get("requested_token_type"), AccessTokenType) != AccessTokenType || form.Has("actor_token") {
		return claims{}, InvalidRequest.New("subject_token_type and any requested_token_type must be %s, with no actor_token", AccessTokenType)
	}
	subject, err := s.readOwn(ctx, form.Get("subject_token"))
	bound := subject.Confirmation
	switch {
	case err != nil && !isBad(err):
	case err != nil || (subject.Use != useApp && subject.Use != useExchanged) || subject.ClientID != s.settings.Broker.ClientID:
		err = InvalidRequest.New("subject_token must be a live token that this client got here")
	case cmp.Or(bound.Key, shown.Key) != shown.Key || cmp.Or(bound.Certificate, shown.Certificate) != shown.Certificate:
		err = InvalidRequest.New("subject_token is bound to another key or certificate")
	}
	return subject, err
}

func (s *Server) orderIn(form url.Values) (Order, error) {
	o := Order{Slug: form.Get("audience"), Scopes: scopesIn(form)}
	if len(form["resource"]) > 1 {
		return o, InvalidTarget.New("A token is for one resource")
	}
	if o.Resource = form.Get("resource"); o.Resource == "" && o.Slug == wire.TabsSlug {
		o.Resource = s.Resource(access.AudienceGateway)
	}
	if form.Has(LifetimeParameter) {
		seconds, err := strconv.ParseUint(form.Get(LifetimeParameter), 10, 32)
		if err != nil || seconds == 0 {
			return o, InvalidRequest.New("%s must be a positive number of seconds", LifetimeParameter)
		}
		o.Lifetime = time.Duration(seconds) * time.Second
	}
	return o, nil
}

// keepWithin lets a token do no more than its subject. Only an app token, which is meant to be brief, may be outlived.
func (c *claims) keepWithin(subject claims) error {
	slug, held := c.Audience[0], strings.Fields(subject.Scope)
	allowed := access.LaunchOf(slug, held)
	for _, tool := range access.LaunchOf(slug, strings.Fields(c.Scope)).Tools {
		if !allowed.Covers(tool) && !slices.Contains(held, everyServer) {
			return InvalidScope.New("subject_token does not cover mcp:%s:%.200s", slug, tool)
		}
	}
	switch {
	case subject.Use == useApp:
		return nil
	case !slices.Equal(c.Audience, subject.Audience):
		return InvalidTarget.New("subject_token is only for %s", strings.Join(subject.Audience, " at "))
	case len(subject.Ancestors) >= ancestorsMax:
		return InvalidRequest.New("A token can be narrowed %d times at most", ancestorsMax)
	}
	c.Expiry, c.Ancestors = new(min(*c.Expiry, *subject.Expiry)), slices.Concat(subject.Ancestors, []string{subject.ID})
	return nil
}
