package oauth

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/dpop"
	"github.com/tabwire/tabwire/shared/auth/oauth"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// endpoint gives a handler's errors the form of RFC 6749, section 5.2.
func endpoint(handler httpapi.Handler) httpapi.Handler {
	return func(x *httpapi.Exchange) error {
		err := handler(x)
		if err == nil {
			return nil
		}
		problem := x.Explain(err)
		status, code := problem.Status, problem.Code
		if refusal, ok := errors.AsType[dpop.Refusal](err); ok { // RFC 9449, sections 5 and 8.
			status, code = http.StatusBadRequest, refusal.Code
			x.Writer.Header().Set(dpop.NonceHeader, refusal.Nonce)
		}
		switch problem.Kind {
		case fault.Unavailable, fault.TooMany:
			code = "temporarily_unavailable"
			x.Writer.Header().Set("Retry-After", "60")
		case fault.Internal:
			code = "server_error"
		case fault.BadRequest, fault.TooLarge, fault.SlowBody:
			code = oauth.InvalidRequest.Code
		case oauth.InvalidClient:
			if _, _, basic := x.Request.BasicAuth(); basic {
				x.Writer.Header().Set("WWW-Authenticate", `Basic realm="tabwire"`)
			}
		}
		return x.JSON(status, wire.OAuthError{Error: code, Description: problem.Message})
	}
}

func formOf(x *httpapi.Exchange) (url.Values, error) {
	body, err := x.Body()
	if err != nil {
		return nil, err
	}
	form, err := url.ParseQuery(string(body))
	if err != nil || (len(body) > 0 && body[0] == '{') {
		return nil, oauth.InvalidRequest.New("The body must be application/x-www-form-urlencoded")
	}
	return form, oauth.Sole(form)
}

func (d Deps) clientOf(x *httpapi.Exchange, form url.Values) (oauth.Client, error) {
	proof := oauth.Proof{
		ClientID: form.Get("client_id"), Secret: form.Get("client_secret"), Assertion: form.Get("client_assertion"), From: d.sourceOf(x),
	}
	if user, password, basic := x.Request.BasicAuth(); basic {
		id, _ := url.QueryUnescape(user)
		if proof.ClientID != "" && proof.ClientID != id {
			return oauth.Client{}, oauth.InvalidClient.New("The header and the body name different clients")
		}
		proof.ClientID = id
		proof.Secret, _ = url.QueryUnescape(password)
	}
	return d.OAuth.Authenticate(x.Context(), proof)
}

func (d Deps) register(x *httpapi.Exchange) error {
	body, err := x.Body()
	if err != nil {
		return err
	}
	registration, err := d.OAuth.Register(x.Context(), d.sourceOf(x), body)
	if err != nil {
		return err
	}
	return x.JSON(http.StatusCreated, registration)
}

func (d Deps) token(x *httpapi.Exchange) error {
	form, err := formOf(x)
	if err != nil {
		return err
	}
	client, err := d.clientOf(x, form)
	if err != nil {
		return err
	}
	tokens, err := d.OAuth.Exchange(x.Request, client, form)
	if err != nil {
		return err
	}
	return x.JSON(http.StatusOK, tokens)
}

func formWithToken(x *httpapi.Exchange) (url.Values, error) {
	form, err := formOf(x)
	if err == nil && form.Get("token") == "" {
		err = oauth.InvalidRequest.New("token is required")
	}
	return form, err
}

func (d Deps) revoke(x *httpapi.Exchange) error {
	form, err := formWithToken(x)
	if err != nil {
		return err
	}
	client, err := d.clientOf(x, form)
	if err == nil {
		err = d.OAuth.Revoke(x.Context(), client, form.Get("token"))
	}
	if err != nil {
		return err
	}
	return x.JSON(http.StatusOK, struct{}{})
}

// introspect serves the owner for any token, and a client for its own.
func (d Deps) introspect(x *httpapi.Exchange) error {
	form, err := formWithToken(x)
	if err != nil {
		return err
	}
	var client oauth.Client
	if _, notOwner := d.Guard.Authorize(x.Request, access.ScopeAdmin); notOwner != nil {
		if client, err = d.clientOf(x, form); err != nil {
			return err
		}
	}
	introspection, err := d.OAuth.Introspect(x.Context(), client.ID, form.Get("token"))
	if err != nil {
		return err
	}
	return x.JSON(http.StatusOK, introspection)
}
