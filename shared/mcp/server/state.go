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

// signedState is the content of requestState, which a modern host sends back with its answer to a question. The host
// can read it. It cannot change it, or use it after it expires, as another caller or for another request.
type signedState struct {
	State   string `json:"state"`
	Expires int64  `json:"expires"`
	// Nonce makes each requestState unique, even if the backend's state stays the same.
	Nonce string `json:"nonce"`
}

// signState wraps a backend's state as the requestState of a response to m.
func (p *post) signState(m *message, state string) string {
	content := signedState{State: state, Expires: time.Now().Add(answerTimeout).Unix(), Nonce: rand.Text()}
	body := base64.RawURLEncoding.EncodeToString(wire.Encode(content))
	return body + "." + p.signature(m, body)
}

// verifyState returns the backend's state from the requestState of m, or "" if m has none.
func (p *post) verifyState(m *message) (string, error) {
	if m.params.RequestState == "" {
		return "", nil
	}
	body, signature, _ := strings.Cut(m.params.RequestState, ".")
	if !hmac.Equal([]byte(signature), []byte(p.signature(m, body))) {
		return "", InvalidParams("requestState was changed, or belongs to another request")
	}
	var content signedState
	decoded, _ := base64.RawURLEncoding.DecodeString(body)
	if json.Unmarshal(decoded, &content) != nil || time.Now().Unix() > content.Expires {
		return "", InvalidParams("requestState has expired: send the request afresh")
	}
	return content.State, nil
}

func (p *post) signature(m *message, body string) string {
	arguments := string(wire.Canonical(m.params.Arguments))
	signed := []string{body, p.x.Who.Key(), m.Method, m.params.Name, m.params.URI, arguments}
	return base64.RawURLEncoding.EncodeToString(p.SignState(wire.Encode(signed)))
}
