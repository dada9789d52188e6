package relay

import (
	"encoding/json"
	"net/url"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/server"
)

// The two ways in which a server names a session. The agent gets each sealed,
// so that it is of no use to another launch, and can point nowhere else.
const (
	sessionHeader     = server.SessionHeader
	endpointParameter = "endpoint"
)

type sealedValue struct {
	For   []byte `json:"for"`
	Value string `json:"value"`
}

// holder stands for one launch's use of one server, at its present address.
func (p *pass) holder(purpose string) []byte {
	return p.Keys.MAC("relay")(wire.Encode([]string{purpose, p.x.Who.Key(), p.server.Slug, p.server.Endpoint}))
}

func (p *pass) seal(purpose, value string) (string, error) {
	return p.Keys.Seal(string(wire.Encode(sealedValue{p.holder(purpose), value})))
}

// unseal refuses with 404, which tells a host to open a new session.
func (p *pass) unseal(purpose, sealed string) (string, error) {
	var opened sealedValue
	text, err := p.Keys.Unseal(sealed)
	if err != nil || json.Unmarshal([]byte(text), &opened) != nil || string(opened.For) != string(p.holder(purpose)) {
		return "", fault.NotFound.New("This launch was given no such %s for %s: connect again", purpose, p.server.Slug)
	}
	return opened.Value, nil
}

// ownEndpoint turns the URL that an sse server wants messages posted to into one of ours.
func (p *pass) ownEndpoint(named string) (string, error) {
	target, err := url.Parse(p.server.Endpoint)
	if err == nil {
		target, err = target.Parse(named)
	}
	if err != nil {
		return "", p.server.Failure("named an endpoint that is not a URL")
	}
	if err := p.server.CheckOrigin(target.String()); err != nil {
		return "", err
	}
	sealed, err := p.seal(endpointParameter, target.String())
	return p.Config.BaseURL() + string(access.RelayAudience(p.server.Slug)) + "?" + endpointParameter + "=" + sealed, err
}
