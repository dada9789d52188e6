package oauth

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/oauth/internal/store"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// Request is an authorization request whose redirect URI is known to be registered for its client.
type Request struct {
	Client   Client
	Redirect *url.URL
	Resource string
	// Offered is the scopes that the owner is asked for.
	Offered []Scope

	issuer string
	params url.Values
}

// RejectRepeatedParams refuses a repeated parameter, since two readers might each use a different value.
// Only resource and scope may be repeated.
func RejectRepeatedParams(params url.Values) error {
	for name, values := range params {
		if len(values) > 1 && name != "resource" && name != "scope" {
			return InvalidRequest.New("%.50s is repeated", name)
		}
	}
	return nil
}

var challengePattern = regexp.MustCompile(`^[\w-]{43}$`)

// ParseRequest validates an authorization request. If it returns both a request and an error, the redirect
// URI has been verified, and the error may be sent there.
func (s *Server) ParseRequest(ctx context.Context, from Source, params url.Values) (*Request, error) {
	if err := RejectRepeatedParams(params); err != nil {
		return nil, err
	}
	client, err := s.Client(ctx, from, params.Get("client_id"))
	if err != nil {
		return nil, err
	}
	redirect := params.Get("redirect_uri")
	if redirect == "" && len(client.RedirectURIs) == 1 {
		redirect = client.RedirectURIs[0]
	}
	matches := func(registered string) bool { return redirectMatches(registered, redirect) }
	if !slices.ContainsFunc(client.RedirectURIs, matches) {
		return nil, InvalidRequest.New("The redirect_uri is not one that this client registered.")
	}
	r := &Request{Client: client, issuer: s.Issuer(), params: params}
	if r.Redirect, err = url.Parse(redirect); err != nil {
		return nil, err
	}

	switch {
	case params.Get("response_type") != "code":
		return r, UnsupportedResponse.New("response_type must be code")
	case params.Get("code_challenge_method") != "S256" || !challengePattern.MatchString(params.Get("code_challenge")):
		return r, InvalidRequest.New("PKCE is required: a code_challenge, with code_challenge_method S256")
	}
	if r.Resource, err = s.parseResource(params["resource"]); err != nil {
		return r, err
	}
	r.Resource = cmp.Or(r.Resource, s.Resource(access.AudienceGateway))
	withAdmin := client.ID == cli.ID && r.Resource == s.Resource(access.AudienceAPI)
	r.Offered = knownScopes(scopesIn(params), withAdmin)
	if len(r.Offered) == 0 {
		// Offer everything to a host that names none of our scopes. It could not ask for more later, because
		// it never sees the tools that its scopes leave out.
		r.Offered = knownScopes(namesOf(scopes), withAdmin)
	}
	return r, nil
}

// ToThisComputer reports whether the redirect goes to the user's own machine, where any program could
// receive it.
func (r *Request) ToThisComputer() bool { return r.Redirect.Scheme != "https" }

// StartsAnApp reports whether the redirect would open a program that the owner has never approved.
func (r *Request) StartsAnApp() bool {
	return !strings.HasPrefix(r.Redirect.Scheme, "http") && !r.Client.approved
}

// Refusal returns the redirect URL that reports an error to the client.
func (r *Request) Refusal(problem *fault.Error) string {
	return r.response(url.Values{"error": {problem.Code}, "error_description": {problem.Message}})
}

func (r *Request) response(fields url.Values) string {
	fields.Set("iss", r.issuer) // RFC 9207.
	if state := r.params.Get("state"); state != "" {
		fields.Set("state", state)
	}
	to := *r.Redirect
	to.RawQuery = strings.TrimPrefix(to.RawQuery+"&"+fields.Encode(), "&")
	return to.String()
}

// Chosen returns the offered scopes that the owner left ticked.
func (r *Request) Chosen(ticked []string) []string {
	return slices.DeleteFunc(namesOf(r.Offered), func(name string) bool { return !slices.Contains(ticked, name) })
}

// Grant records the owner's consent, and returns the URL that gives the client its code.
func (s *Server) Grant(ctx context.Context, r *Request, ticked []string) (string, error) {
	code := newSecret()
	err := s.store.CreateGrant(ctx, store.CreateGrantParams{
		ID:          wire.NewID(),
		ClientID:    r.Client.ID,
		ClientName:  r.Client.Name,
		Resource:    r.Resource,
		Scopes:      r.Chosen(ticked),
		CodeHash:    access.Hash(code),
		Challenge:   r.params.Get("code_challenge"),
		RedirectUri: r.params.Get("redirect_uri"),
		CodeSeconds: codeLifetime.Seconds(),
	})
	if err != nil {
		return "", fmt.Errorf("store a grant: %w", err)
	}
	return r.response(url.Values{"code": {code}}), nil
}

// Grants lists what the owner has authorized, oldest first.
func (s *Server) Grants(ctx context.Context) ([]wire.Grant, error) {
	rows, err := s.store.ListGrants(ctx)
	grants := make([]wire.Grant, len(rows))
	for i, row := range rows {
		grants[i] = wire.Grant(row)
	}
	return grants, err
}

// RevokeGrant deletes a grant. It returns once every instance refuses the grant's tokens.
func (s *Server) RevokeGrant(ctx context.Context, id string) error {
	if err := wire.CheckName("The grant's id", id); err != nil {
		return err
	}
	deleted, err := s.store.DeleteGrant(context.WithoutCancel(ctx), id)
	if err != nil {
		return fmt.Errorf("revoke a grant: %w", err)
	}
	access.WaitForTokenCacheExpiry(s.settings.Timing)
	if deleted == 0 {
		return fault.NotFound.New("No such grant: %s", id)
	}
	return nil
}
