//go:build slow

package overload

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/tabwire/tabwire/test/rig"
)

var formField = regexp.MustCompile(`name="(request|seal|scope)" value="([^"]*)"`)

func loginFlood(s *loadedRunner) {
	const redirect = "http://localhost/callback"
	id := s.As(nil).Post("/oauth/register", rig.Object{"redirect_uris": []string{redirect},
		"token_endpoint_auth_method": "none"}).Want(201).Get("client_id")
	page := s.As(nil).Get("/oauth/authorize?" + url.Values{
		"response_type": {"code"}, "client_id": {id}, "redirect_uri": {redirect},
		"code_challenge": {strings.Repeat("A", 43)}, "code_challenge_method": {"S256"},
	}.Encode()).Want(200)
	form := url.Values{"password": {"a wrong guess"}}
	for _, field := range formField.FindAllStringSubmatch(page.Body, -1) {
		form.Add(field[1], field[2])
	}
	cookie, _, _ := strings.Cut(page.Header.Get("Set-Cookie"), ";")
	browser := s.As(rig.Headers{"Cookie": cookie, "Content-Type": "application/x-www-form-urlencoded"})
	s.watched(func() {
		s.expect(5*callers, func(int) rig.Reply { return browser.Post("/oauth/authorize", form.Encode()) },
			outcome{429, "TABWIRE_MAX_LOGIN_ATTEMPTS"}, outcome{401, "not the password"})
	})
}
