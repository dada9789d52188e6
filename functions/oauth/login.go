package oauth

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/audit"
	"github.com/tabwire/tabwire/shared/auth/oauth"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// The form works only in the browser that was shown it, and only for the
// request that was shown: its seal covers both the request and this cookie.
// The cookie is no login. The password is asked for at every consent.
const browserCookie = "tabwire_login"

// requestBytesMax leaves room in the form's body, which is small.
const requestBytesMax = 8 << 10

func (d Deps) showForm(x *httpapi.Exchange) error {
	query := x.Request.URL.Query().Encode()
	if len(query) > requestBytesMax {
		return fault.TooLarge.New("The request is over %d KB.", requestBytesMax>>10)
	}
	request, err := d.OAuth.ParseRequest(x.Context(), d.sourceOf(x), x.Request.URL.Query())
	if err != nil && request != nil && request.StartsAnApp() { // Not on a stranger's link alone.
		return err
	}
	if err != nil {
		return refuse(x, request, err)
	}
	browser := cmp.Or(cookieOf(x, browserCookie), rand.Text())
	d.setCookie(x, browserCookie, browser, 0)
	encoded := base64.RawURLEncoding.EncodeToString([]byte(query))
	return render(x, http.StatusOK, d.consentView(request, encoded, browser, func(string) bool { return true }))
}

func cookieOf(x *httpapi.Exchange, name string) string {
	if cookie, err := x.Request.Cookie(name); err == nil {
		return cookie.Value
	}
	return ""
}

func (d Deps) setCookie(x *httpapi.Exchange, name, value string, lifetime time.Duration) {
	http.SetCookie(x.Writer, &http.Cookie{
		Name: name, Value: value, MaxAge: int(lifetime.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: strings.HasPrefix(d.Config.BaseURL(), "https:"),
	})
}

// knownCookie marks a browser in which the password has been right. It only
// gives that browser attempts of its own, so strangers cannot lock the owner out.
const (
	knownCookie   = "tabwire_known"
	knownLifetime = 365 * 24 * time.Hour
)

func (d Deps) knownMark(id string) string { return id + "." + d.seal(knownCookie, id) }

func (d Deps) loginSource(x *httpapi.Exchange) oauth.Source {
	mark := cookieOf(x, knownCookie)
	if id, _, _ := strings.Cut(mark, "."); hmac.Equal([]byte(mark), []byte(d.knownMark(id))) {
		return oauth.Source{Group: id}
	}
	return oauth.Source{Address: d.sourceOf(x).Address}
}

func (d Deps) seal(encodedRequest, browser string) string {
	return base64.RawURLEncoding.EncodeToString(d.Keys.MAC("login form")(wire.Encode([]string{encodedRequest, browser})))
}

var sameOrigin = http.NewCrossOriginProtection()

func (d Deps) decide(x *httpapi.Exchange) error {
	form, err := formOf(x)
	if err != nil {
		return err
	}
	encoded, browser := form.Get("request"), cookieOf(x, browserCookie)
	if sameOrigin.Check(x.Request) != nil || !hmac.Equal([]byte(form.Get("seal")), []byte(d.seal(encoded, browser))) {
		return fault.Forbidden.New("This form did not come from this server's own page, or cookies are blocked. Start again from your app.")
	}
	query, _ := base64.RawURLEncoding.DecodeString(encoded) // It is sealed, so it is our own.
	params, _ := url.ParseQuery(string(query))
	request, err := d.OAuth.ParseRequest(x.Context(), d.sourceOf(x), params)
	if err != nil {
		return refuse(x, request, err)
	}
	if form.Get("decision") == "deny" {
		return refuse(x, request, oauth.AccessDenied.New("The owner said no"))
	}

	ticked := request.Chosen(form["scope"])
	if len(ticked) == 0 {
		err = fault.BadRequest.New("Leave at least one thing ticked, or choose Deny.")
	} else {
		err = d.OAuth.CheckPassword(x.Context(), d.loginSource(x), form.Get("password"))
	}
	d.auditWrongPassword(x, request.Client.ID, err)
	if problem, ok := errors.AsType[*fault.Error](err); ok {
		again := d.consentView(request, encoded, browser, func(scope string) bool { return slices.Contains(ticked, scope) })
		again.Problem = problem.Message
		return render(x, problem.Status, again)
	}
	if err != nil {
		return err
	}
	d.setCookie(x, knownCookie, d.knownMark(rand.Text()), knownLifetime)
	return d.grant(x, request, ticked)
}

// auditWrongPassword records only that refusal, whose number the throttle bounds.
func (d Deps) auditWrongPassword(x *httpapi.Exchange, clientID string, err error) {
	if fault.Unauthorized.Is(err) {
		record := d.Audit.NewRecord(x.Context(), access.Principal{Subject: "anonymous", App: clientID}, "rest", x.Pattern())
		record.Override = audit.Denied
		record.End(err)
	}
}

func (d Deps) grant(x *httpapi.Exchange, request *oauth.Request, ticked []string) error {
	record := d.Audit.NewRecord(x.Context(), access.Principal{Subject: oauth.OwnerSubject, App: request.Client.ID}, "rest", x.Pattern())
	record.Command, record.Target = strings.Join(ticked, " "), request.Resource
	to, err := d.OAuth.Grant(x.Context(), request, ticked)
	record.End(err)
	if err == nil {
		redirect(x, to)
	}
	return err
}

// refuse tells the client, if its redirect can be trusted, and otherwise the person.
func refuse(x *httpapi.Exchange, request *oauth.Request, err error) error {
	if request == nil {
		return err
	}
	redirect(x, request.Refusal(x.Explain(err)))
	return nil
}

// redirect uses 303, so that the browser does not post the password onward.
func redirect(x *httpapi.Exchange, to string) {
	x.Writer.Header().Set("Location", to)
	x.Writer.WriteHeader(http.StatusSeeOther)
}
