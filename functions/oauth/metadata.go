package oauth

import (
	"net/http"
	"slices"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/jwks"
	"github.com/tabwire/tabwire/shared/auth/oauth"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// serverMetadata takes every URL from the public URL, never from the request.
func (d Deps) serverMetadata(x *httpapi.Exchange) error {
	issuer, registration := d.OAuth.Issuer(), ""
	if d.Config.OAuthRegistration {
		registration = issuer + "/oauth/register"
	}
	methods, algorithms := oauth.AuthMethods, jwks.Asymmetric
	return x.JSON(http.StatusOK, oauth.ServerMetadata{
		Issuer: issuer, Authorization: issuer + "/oauth/authorize", Token: issuer + oauth.TokenPath, Registration: registration,
		Revocation: issuer + oauth.RevokePath, Introspection: issuer + oauth.IntrospectPath, Keys: issuer + "/oauth/jwks.json",
		Scopes: access.Grantable, ResponseTypes: []string{"code"}, ResponseModes: []string{"query"},
		GrantTypes: slices.Concat(oauth.GrantTypes, oauth.BrokerGrantTypes), Challenges: []string{"S256"},
		TokenMethods: methods, RevocationMethods: methods, IntrospectionMethods: methods,
		TokenAlgorithms: algorithms, RevocationAlgorithms: algorithms, IntrospectionAlgorithms: algorithms,
		Documents: true, IssuerInResponse: true,
		ProofAlgorithms: algorithms, BindsCertificates: d.Config.Broker.Binding == wire.BindMTLS, BrokerContract: oauth.BrokerContract,
	})
}

func (d Deps) resourceMetadata(audience access.Audience) httpapi.Handler {
	return func(x *httpapi.Exchange) error {
		return x.JSON(http.StatusOK, oauth.ResourceMetadata{
			Resource: d.OAuth.Resource(audience), Name: "Tabwire", Servers: []string{d.OAuth.Issuer()}, Scopes: access.Grantable, Methods: []string{"header"},
		})
	}
}

func (d Deps) keys(x *httpapi.Exchange) error {
	keys, err := d.OAuth.PublicKeys(x.Context())
	if err != nil {
		return err
	}
	return x.JSON(http.StatusOK, keys)
}
