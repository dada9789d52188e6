package issuer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tabwire/tabwire/shared/auth/dpop"
	"github.com/tabwire/tabwire/shared/base/wire"
)

const replyBytesMax = 64 << 10

// errRefused marks a reply of 400, 401 or 403, as opposed to an outage.
var errRefused = errors.New("the issuer refused")

// post sends a form with the broker's client credentials (RFC 6749, section 2.3.1). name is the endpoint's
// field in the metadata, for error messages.
func (o *external) post(
	ctx context.Context, m metadata, name, endpoint string, key wire.HolderKey, form url.Values,
) ([]byte, error) {
	id, secret := o.settings.ClientID, o.settings.ClientSecret
	if secret == "" {
		return nil, errors.New("TABWIRE_BROKER_CLIENT_SECRET is not set")
	}
	if err := checkEndpoint(name, endpoint); err != nil {
		return nil, err
	}
	inBody := slices.Contains(m.AuthMethods, "client_secret_post") &&
		!slices.Contains(m.AuthMethods, "client_secret_basic")
	if inBody {
		form.Set("client_id", id)
		form.Set("client_secret", secret)
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if !inBody {
		r.SetBasicAuth(url.QueryEscape(id), url.QueryEscape(secret))
	}
	_, basic, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	secrets := []string{basic, secret, url.QueryEscape(secret), form.Get("subject_token"), form.Get("token")}
	return send(r, key, replyBytesMax, secrets...)
}

// send makes a request and returns the reply's body. It follows no redirect. It removes the given secrets
// from its error, in case the issuer echoes them.
func send(r *http.Request, key wire.HolderKey, bytesMax int, secrets ...string) ([]byte, error) {
	transport, err := dpop.Transport(key)
	if err != nil {
		return nil, err
	}
	r.Header.Set("Accept", "application/json")
	r.Close = true // The transport may be made for this one request, so keep no idle connection.
	response, err := transport.RoundTrip(r)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be reached: %w", r.URL.Host, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, int64(bytesMax)+1))
	if err != nil {
		return nil, fmt.Errorf("read the issuer's reply: %w", err)
	}
	switch status := response.StatusCode; {
	case status == http.StatusBadRequest || status == http.StatusUnauthorized || status == http.StatusForbidden:
		return nil, fmt.Errorf("%w with status %d%s", errRefused, status, oauthErrorSuffix(body, secrets))
	case status/100 != 2:
		return nil, fmt.Errorf("the issuer answered with status %d%s", status, oauthErrorSuffix(body, secrets))
	case len(body) > bytesMax:
		return nil, fmt.Errorf("the issuer's reply is over %d KB", bytesMax>>10)
	}
	return body, nil
}

// oauthErrorSuffix formats the OAuth error in a reply, without the secrets, for the end of an error message.
// It returns "" if the reply has none.
func oauthErrorSuffix(body []byte, secrets []string) string {
	var problem struct {
		Code        string `json:"error"`
		Description string `json:"error_description"`
	}
	if json.Unmarshal(body, &problem) != nil || problem.Code == "" {
		return ""
	}
	reason := strings.TrimSuffix(problem.Code+": "+problem.Description, ": ")
	for _, secret := range secrets {
		if secret != "" {
			reason = strings.ReplaceAll(reason, secret, "…")
		}
	}
	return fmt.Sprintf(", %.300q", reason)
}
