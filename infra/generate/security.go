package main

import (
	"slices"

	"github.com/tabwire/tabwire/functions/web"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/oauth"
)

func securitySchemes() map[string]securityScheme {
	scopes := map[string]string{}
	for _, scope := range oauth.Scopes() {
		scopes[string(scope.Name)] = scope.Meaning
	}
	const base = web.DescribedURL
	return map[string]securityScheme{
		"token": {
			Type: "http", Scheme: "bearer",
			Description: "The control token, which holds every scope but relay; a device's, which holds client; " +
				"a command's, for one backup; or a launched agent's. " +
				"A tab that the server admits by its origin needs none.",
		},
		"tokenInHeader": {
			Type: "apiKey", In: "header", Name: "X-Control-Token", Description: "As token, but not a launched agent's.",
		},
		"tokenInQuery": {Type: "apiKey", In: "query", Name: "token", Description: "As tokenInHeader."},
		"serviceToken": {Type: "apiKey", In: "header", Name: "X-Auth-Token", Description: "TABWIRE_SERVICE_TOKEN."},
		"clientSecret": {
			Type: "http", Scheme: "basic",
			Description: "An OAuth client's id and secret, unless it proves itself in the form.",
		},
		"oauth": {
			Type: "oauth2",
			Description: "Needs PKCE, and the resource " + base + string(access.AudienceAPI) + ", or for the gateway " +
				base + string(access.AudienceGateway) + ". Only Tabwire's own clients get admin. " +
				"A server with an outside issuer has neither of these endpoints: " +
				"its resource metadata names the issuer.",
			Flows: map[string]oauthFlow{
				"authorizationCode": {base + "/oauth/authorize", base + oauth.TokenPath, scopes},
			},
		},
	}
}

// requirements lists each credential that can hold the scope.
func requirements(route *routes.Route) []requirement {
	if route.AsOAuthClient {
		return []requirement{{"clientSecret": {}}, {}}
	}
	ways := []requirement{}
	if !route.NeedsCredential() {
		return ways
	}
	for _, choice := range route.Scope.Choices() {
		held := []string{string(choice)}
		ways = append(ways, requirement{"token": held})
		if choice != access.ScopeRelay {
			ways = append(ways, requirement{"tokenInHeader": held}, requirement{"tokenInQuery": held})
		}
		switch {
		case slices.Contains(access.Grantable, choice):
			ways = append(ways, requirement{"oauth": held}, requirement{"serviceToken": held})
		case choice == access.ScopeAdmin:
			ways = append(ways, requirement{"oauth": held})
		case choice == access.ScopeGateway: // Any token for its audience.
			ways = append(ways, requirement{"oauth": {}})
		}
	}
	if route.Scope.MetBy(access.ScopeClient) {
		ways = append(ways, requirement{})
	}
	return ways
}
