package issuer

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tabwire/tabwire/shared/auth/oauth"
	"github.com/tabwire/tabwire/shared/base/origin"
	"github.com/tabwire/tabwire/shared/base/outbound"
)

const metadataLifetime = time.Minute

// metadata holds the fields of RFC 8414 that we use, and those that the broker contract adds.
type metadata struct {
	endpoints
	// MutualTLS is for a client that has a certificate (RFC 8705, section 5).
	MutualTLS         endpoints `json:"mtls_endpoint_aliases"`
	BindsCertificates bool      `json:"tls_client_certificate_bound_access_tokens"`
	AuthMethods       []string  `json:"token_endpoint_auth_methods_supported"`

	// Contract is raw JSON, so that a later version is recognised whether it is a string or a number.
	Contract     json.RawMessage `json:"tabwire_broker_contract"`
	Passthrough  string          `json:"mcp_passthrough_endpoint"`
	Entitlements string          `json:"mcp_entitlements_endpoint"`
}

type endpoints struct {
	Token      string `json:"token_endpoint"`
	Revocation string `json:"revocation_endpoint"`
}

func (m metadata) endpointsFor(hasCertificate bool) endpoints {
	if !hasCertificate {
		return m.endpoints
	}
	return endpoints{
		Token:      cmp.Or(m.MutualTLS.Token, m.Token),
		Revocation: cmp.Or(m.MutualTLS.Revocation, m.Revocation),
	}
}

// checkContract refuses an issuer that declares another major version of the contract.
func (m metadata) checkContract() error {
	version := strings.Trim(string(m.Contract), `"`)
	theirs, _, _ := strings.Cut(version, ".")
	ours, _, _ := strings.Cut(oauth.BrokerContract, ".")
	if m.Contract != nil && theirs != ours {
		return fmt.Errorf("%w: its tabwire_broker_contract is %.40q, and ours is %q",
			ErrContract, version, oauth.BrokerContract)
	}
	return nil
}

func checkEndpoint(name, url string) error {
	if !origin.IsSecure(url) {
		return fmt.Errorf("the issuer's %s is %.200q, and must be https or on loopback", name, url)
	}
	return nil
}

func (o *external) discover(ctx context.Context) (metadata, error) {
	if m, ok := o.metadata.get(); ok {
		return m, nil
	}
	usable := func(m metadata) bool { return m.Token != "" || m.Contract != nil }
	m, err := outbound.Discover(ctx, outbound.Through(http.DefaultTransport), o.settings.Issuer, usable)
	if err != nil {
		return m, fmt.Errorf("cannot read the issuer's metadata: %w", err)
	}
	o.metadata.set(m, metadataLifetime)
	return m, nil
}

// compatibleMetadata returns the issuer's metadata, or an error if it speaks another version of the contract.
func (o *external) compatibleMetadata(ctx context.Context) (metadata, error) {
	m, err := o.discover(ctx)
	if err != nil {
		return m, err
	}
	return m, m.checkContract()
}
