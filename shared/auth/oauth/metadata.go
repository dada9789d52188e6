package oauth

import (
	"github.com/go-jose/go-jose/v4"

	"github.com/tabwire/tabwire/shared/auth/access"
)

// ServerMetadata describes the authorization server, after RFC 8414.
type ServerMetadata struct {
	Issuer                  string                    `json:"issuer"`
	Authorization           string                    `json:"authorization_endpoint"`
	Token                   string                    `json:"token_endpoint"`
	Registration            string                    `json:"registration_endpoint,omitempty"`
	Revocation              string                    `json:"revocation_endpoint"`
	Introspection           string                    `json:"introspection_endpoint"`
	Keys                    string                    `json:"jwks_uri"`
	Scopes                  []access.Scope            `json:"scopes_supported"`
	ResponseTypes           []string                  `json:"response_types_supported"`
	ResponseModes           []string                  `json:"response_modes_supported"`
	GrantTypes              []string                  `json:"grant_types_supported"`
	Challenges              []string                  `json:"code_challenge_methods_supported"`
	TokenMethods            []string                  `json:"token_endpoint_auth_methods_supported"`
	TokenAlgorithms         []jose.SignatureAlgorithm `json:"token_endpoint_auth_signing_alg_values_supported"`
	RevocationMethods       []string                  `json:"revocation_endpoint_auth_methods_supported"`
	RevocationAlgorithms    []jose.SignatureAlgorithm `json:"revocation_endpoint_auth_signing_alg_values_supported"`
	IntrospectionMethods    []string                  `json:"introspection_endpoint_auth_methods_supported"`
	IntrospectionAlgorithms []jose.SignatureAlgorithm `json:"introspection_endpoint_auth_signing_alg_values_supported"`
	Documents               bool                      `json:"client_id_metadata_document_supported"`
	IssuerInResponse        bool                      `json:"authorization_response_iss_parameter_supported"`
	ProofAlgorithms         []jose.SignatureAlgorithm `json:"dpop_signing_alg_values_supported"`
	BindsCertificates       bool                      `json:"tls_client_certificate_bound_access_tokens"`
	BrokerContract          string                    `json:"tabwire_broker_contract"`
}

// ResourceMetadata describes one audience, after RFC 9728.
type ResourceMetadata struct {
	Resource string         `json:"resource"`
	Name     string         `json:"resource_name"`
	Servers  []string       `json:"authorization_servers"`
	Scopes   []access.Scope `json:"scopes_supported"`
	Methods  []string       `json:"bearer_methods_supported"`
}
