package relay

import (
	"bytes"
	"encoding/json"
	"net/url"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// A server names a session either in a header or, in the SSE transport, by the URL that messages are posted to. The
// agent gets each of these encrypted ("sealed"), so that it cannot change one, and no other launch can use it.

// endpointParameter is the query parameter that carries a sealed URL.
const endpointParameter = "endpoint"

type sealedValue struct {
	For   []byte `json:"for"`
	Value string `json:"value"`
}

// sealOwner identifies where a sealed value is valid: for one purpose, one launch, and one server at its current
// address.
func (r *relayed) sealOwner(purpose string) []byte {
	return r.Keys.MAC("relay")(wire.Encode([]string{purpose, r.x.Who.Key(), r.server.Slug, r.server.Endpoint}))
}

func (r *relayed) seal(purpose, value string) (string, error) {
	return r.Keys.Seal(string(wire.Encode(sealedValue{For: r.sealOwner(purpose), Value: value})))
}

// unseal refuses an invalid value with 404, which tells a host to open a new session.
func (r *relayed) unseal(purpose, sealed string) (string, error) {
	invalid := fault.NotFound.New("This launch was given no such %s for %s: connect again", purpose, r.server.Slug)
	text, err := r.Keys.Unseal(sealed)
	if err != nil {
		return "", invalid
	}
	var opened sealedValue
	if json.Unmarshal([]byte(text), &opened) != nil || !bytes.Equal(opened.For, r.sealOwner(purpose)) {
		return "", invalid
	}
	return opened.Value, nil
}

// relayEndpoint turns the URL that an SSE server names for messages into a URL of the relay.
func (r *relayed) relayEndpoint(named string) (string, error) {
	base, err := url.Parse(r.server.Endpoint)
	if err != nil {
		return "", r.server.Failure("has an endpoint that is not a URL")
	}
	target, err := base.Parse(named)
	if err != nil {
		return "", r.server.Failure("named an endpoint that is not a URL")
	}
	if err := r.server.CheckOrigin(target.String()); err != nil {
		return "", err
	}
	sealed, err := r.seal(endpointParameter, target.String())
	if err != nil {
		return "", err
	}
	relayURL := r.Config.BaseURL() + string(access.RelayAudience(r.server.Slug))
	return relayURL + "?" + endpointParameter + "=" + sealed, nil
}
