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

// metadata is RFC 8414's, and the contract's additions.
type metadata struct {
	endpoints
	// MutualTLS is for a client that has a certificate (RFC 8705, section 5).
	MutualTLS         endpoints `json:"mtls_endpoint_aliases"`
	BindsCertificates bool      `json:"tls_client_certificate_bound_access_tokens"`
	AuthMethods       []string  `json:"token_endpoint_auth_methods_supported"`

	// Contract is raw, so that no way of writing a later version hides it.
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
	return endpoints{cmp.Or(m.MutualTLS.Token, m.Token), cmp.Or(m.MutualTLS.Revocation, m.Revocation)}
}

func (m metadata) checkContract() error {
	version := strings.Trim(string(m.Contract), `"`)
	theirs, _, _ := strings.Cut(version, ".")
	ours, _, _ := strings.Cut(oauth.BrokerContract, ".")
	if m.Contract != nil && theirs != ours {
		return fmt.Errorf("%w: its tabwire_broker_contract is %.40q, and ours is %q", ErrContract, version, oauth.BrokerContract)
	}
	return nil
}

func checkEndpoint(name, url string) error {
	if !origin.IsSecure(url) {
		return fmt.Errorf("the issuer's %s is %.200q, and must be https or on loopback", name, url)
	}
	return nil
}

func (o *outside) discover(ctx context.Context) (metadata, error) {
	if m, ok := o.metadata.get(); ok {
		return m, nil
	}
	m, err := outbound.Discover(ctx, outbound.Through(http.DefaultTransport), o.settings.Issuer, func(m metadata) bool {
		return m.Token != "" || m.Contract != nil
	})
	if err != nil {
		return m, fmt.Errorf("cannot read the issuer's metadata: %w", err)
	}
	o.metadata.keep(m, metadataLifetime)
	return m, nil
}

// agree is discover, for an issuer that speaks our contract.
func (o *outside) agree(ctx context.Context) (metadata, error) {
	m, err := o.discover(ctx)
	if err != nil {
		return m, err
	}
	return m, m.checkContract()
}
