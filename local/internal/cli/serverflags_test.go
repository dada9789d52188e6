package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/tabwire/tabwire/local/internal/datadir/tokenfile"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// parse reads NAME=value words as the whole environment, and the rest as flags.
func parse(t *testing.T, line string) *serverFlags {
	t.Helper()
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "TABWIRE_") || strings.HasPrefix(name, "SHADOWCLAW_") {
			t.Setenv(name, "")
		}
	}
	var args []string
	for word := range strings.FieldsSeq(line) {
		if name, value, _ := strings.Cut(word, "="); strings.HasPrefix(name, "-") {
			args = append(args, word)
		} else {
			t.Setenv(name, value)
		}
	}
	f := &serverFlags{}
	f.register(pflag.NewFlagSet("test", pflag.ContinueOnError))
	if err := f.set.Parse(args); err != nil {
		t.Fatal(err)
	}
	return f
}

func TestAddressFromFlagsAndVariables(t *testing.T) {
	for line, want := range map[string]string{
		"": "",
		"TABWIRE_URL=http://b --url=http://a --port=1": "http://a",
		"TABWIRE_URL=http://b/x SHADOWCLAW_HOST=c":     "http://b/x",
		"TABWIRE_URL=http://b --port=1":                "http://127.0.0.1:1",
		"SHADOWCLAW_HOST=c SHADOWCLAW_HTTPS=true":      "https://c:8888",
		"SHADOWCLAW_HTTPS=1 --https=false --host=c":    "http://c:8888",
		"SHADOWCLAW_PORT=2 TABWIRE_PORT=3":             "http://127.0.0.1:3",
		"SHADOWCLAW_PORT=2 TABWIRE_HOST=0.0.0.0":       "http://127.0.0.1:2",
		"TABWIRE_PORT=0 SHADOWCLAW_HTTPS=false":        "",
		"TABWIRE_HOST=c --host=[::1] --port=4 --https": "https://[::1]:4",
	} {
		if got, err := parse(t, line).address(); got != want || err != nil {
			t.Errorf("%q: address() = %q, %v; want %q", line, got, err, want)
		}
	}
	for _, line := range []string{"--port=0", "--port=70000", "SHADOWCLAW_PORT=http"} {
		if got, err := parse(t, line).address(); err == nil {
			t.Errorf("%q: address() = %q, want an error", line, got)
		}
	}
}

func TestFindRunner(t *testing.T) {
	serve := func(body string) string {
		s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("X-Control-Token") != "" {
				t.Error("a probe carried a token")
			}
			_, _ = fmt.Fprint(w, body)
		}))
		t.Cleanup(s.Close)
		return s.URL
	}
	older, newer := serve(`{"controlPlane":true}`), serve(`{"controlPlane":true}`)
	squatter := serve(`{"some":"other service"}`)

	for name, test := range map[string]struct {
		flags       string
		newestFirst []string
		want        string
	}{
		"the newest":             {"", []string{newer, older}, newer},
		"past a reused port":     {"", []string{squatter, older}, older},
		"the given token's":      {"--token=token1", []string{newer, older}, older},
		"the default, if no one": {"", []string{squatter}, urlDefault},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			t.Chdir(home)
			t.Setenv("HOME", home)
			t.Setenv("TMPDIR", home)
			for i, address := range test.newestFirst {
				file := tokenfile.File{Token: fmt.Sprint("token", i), URL: address, CreatedAt: int64(100 - i)}
				writeTokenFile(t, filepath.Join(home, "shadow-claw", fmt.Sprintf("control-token-%d.json", i)), file)
			}
			f := parse(t, test.flags)
			f.defaultDataDir = home
			if got := f.findRunner(t.Context()); got != test.want {
				t.Errorf("findRunner() = %q, want %q", got, test.want)
			}
		})
	}
}

func TestDiscoveredAddressGetsNoTokenOfAnother(t *testing.T) {
	offered := make(chan string, 10)
	planted := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if token := r.Header.Get("X-Control-Token"); token != "" {
			offered <- token
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = fmt.Fprint(w, `{"controlPlane":true}`)
	}))
	defer planted.Close()
	home := t.TempDir()
	t.Chdir(home)
	for _, name := range []string{"HOME", "TMPDIR", "XDG_CONFIG_HOME"} {
		t.Setenv(name, home)
	}
	live := httptest.NewServer(http.NotFoundHandler())
	defer live.Close()
	for i, file := range []tokenfile.File{
		{Token: "planted", URL: planted.URL}, {Token: "live", URL: live.URL}, {Token: "bare"},
	} {
		file.CreatedAt = int64(100 - i)
		writeTokenFile(t, filepath.Join(home, "shadow-claw", fmt.Sprintf("control-token-%d.json", i)), file)
	}

	for flags, want := range map[string]string{"": "planted bare ", "--url=" + planted.URL: "planted live bare "} {
		f := parse(t, flags)
		f.defaultDataDir = home
		api, err := f.client(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		_, err = api.Clients(t.Context(), false)
		var got string
		for len(offered) > 0 {
			got += <-offered + " "
		}
		if err == nil || got != want {
			t.Errorf("with %q the server was offered %q (%v), want %q", flags, got, err, want)
		}
	}
}

func TestTokenFileCannotNameAnotherMachine(t *testing.T) {
	got := localAddresses([]tokenfile.File{
		{URL: "https://tabs.invalid"},
		{URL: "http://127.0.0.1@tabs.invalid"},
		{BindHost: "192.0.2.1", Port: 1},
		{},
		{BindHost: "0.0.0.0", Port: 2},
		{URL: "http://127.0.0.1:2"},
	})
	if len(got) != 1 || got[0] != "http://127.0.0.1:2" {
		t.Errorf("localAddresses() = %q", got)
	}
}

func writeTokenFile(t *testing.T, path string, file tokenfile.File) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, wire.Encode(file), 0o600); err != nil {
		t.Fatal(err)
	}
}
