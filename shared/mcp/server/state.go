package server

import (
	"crypto/hmac"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"

	"github.com/tabwire/tabwire/shared/base/wire"
)

// The host carries a backend's state between rounds. It can read the state but
// not change it, nor use it late, as someone else, or for another request.

type sealedState struct {
	State   string `json:"state"`
	Expires int64  `json:"expires"`
	// Nonce gives each round a state of its own, even if the backend's stays the same.
	Nonce string `json:"nonce"`
}

func (p *post) sealState(m *message, state string) string {
	body := base64.RawURLEncoding.EncodeToString(wire.Encode(sealedState{state, time.Now().Add(answerTime).Unix(), rand.Text()}))
	return body + "." + p.signature(m, body)
}

func (p *post) signature(m *message, body string) string {
	signed := []string{body, p.x.Who.Key(), m.Method, m.Params.Name, m.Params.URI, string(wire.Canonical(m.Params.Arguments))}
	return base64.RawURLEncoding.EncodeToString(p.SignState(wire.Encode(signed)))
}

func (p *post) openState(m *message) (string, error) {
	if m.Params.RequestState == "" {
		return "", nil
	}
	body, signature, _ := strings.Cut(m.Params.RequestState, ".")
	if !hmac.Equal([]byte(signature), []byte(p.signature(m, body))) {
		return "", InvalidParams("requestState was changed, or belongs to another request")
	}
	var sealed sealedState
	decoded, _ := base64.RawURLEncoding.DecodeString(body)
	if json.Unmarshal(decoded, &sealed) != nil || time.Now().Unix() > sealed.Expires {
		return "", InvalidParams("requestState has expired: send the request afresh")
	}
	return sealed.State, nil
}
