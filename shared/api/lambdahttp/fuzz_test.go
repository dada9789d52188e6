package lambdahttp

import (
	"bytes"
	"encoding/base64"
	"io"
	"net/url"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"
)

func FuzzAnEventBecomesTheRequestThatWasSent(f *testing.F) {
	for _, path := range []string{
		"", "a%20b?c#", "a%2Fb/../c", "a%2Fb c", "/other.example/x", "100%", "\x00 é", "@other.example",
	} {
		f.Add(path, "a&b=c d", []byte("\xff\x00"))
	}
	f.Fuzz(func(t *testing.T, path, value string, body []byte) {
		r, err := toHTTPRequest(t.Context(), events.APIGatewayProxyRequest{
			HTTPMethod:                      "POST",
			Path:                            "/" + path,
			Headers:                         map[string]string{"host": "tabs.example"},
			MultiValueQueryStringParameters: map[string][]string{"token": {value}},
			Body:                            base64.StdEncoding.EncodeToString(body),
			IsBase64Encoded:                 true,
		})
		want, undecodable := url.PathUnescape("/" + path)
		if (err == nil) != (undecodable == nil) {
			t.Fatalf("got %v, and decoding the path gives %v", err, undecodable)
		}
		if err != nil {
			return
		}
		got, _ := io.ReadAll(r.Body)
		query := r.URL.Query()
		if r.URL.Path != want || r.Host != "tabs.example" || len(query) != 1 || query.Get("token") != value ||
			!bytes.Equal(got, body) {
			t.Errorf("got %s at %s with the body %q", r.URL, r.Host, got)
		}
		// The router splits the escaped path, so an escaped slash must stay inside its segment.
		if strings.Count(r.URL.EscapedPath(), "/") != 1+strings.Count(path, "/") {
			t.Errorf("the segments of %q became %s", path, r.URL.EscapedPath())
		}
	})
}
