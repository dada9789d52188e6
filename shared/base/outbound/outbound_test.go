package outbound

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// This test only checks addresses. It dials none of them.
func TestOnlyPublicAddressesPass(t *testing.T) {
	for _, address := range []string{"93.184.215.14", "[2606:4700::1111]", "[::ffff:93.184.215.14]"} {
		if err := checkPublic(address + ":443"); err != nil {
			t.Errorf("%s: %v", address, err)
		}
	}
	for _, address := range []string{
		"127.0.0.1", "0.0.0.0", "0.1.2.3", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1",
		"224.0.0.1", "255.255.255.255",
		"[::1]", "[::]", "[::ffff:10.0.0.1]", "[::10.0.0.1]", "[fd00::1]", "[fe80::1%eth0]", "[fec0::1]",
		"[64:ff9b::a00:1]", "[2002:a00:1::]", "a.name",
	} {
		if checkPublic(address+":443") == nil {
			t.Errorf("%s passed", address)
		}
	}
}

func TestFetchIsGuarded(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/redirect":
			http.Redirect(w, r, "/", http.StatusFound)
		case "/large":
			_, _ = w.Write([]byte(strings.Repeat(" ", bytesMax) + "1"))
		default:
			_, _ = w.Write([]byte("1"))
		}
	}))
	defer server.Close()
	var got int
	if err := Public().JSON(t.Context(), server.URL, &got); err == nil || !strings.Contains(err.Error(), "not public") {
		t.Errorf("loopback gave %v", err)
	}
	trusting := Through(server.Client().Transport)
	for path, want := range map[string]string{"/redirect": "status 302", "/large": "over 64 KB"} {
		err := trusting.JSON(t.Context(), server.URL+path, &got)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", path, err)
		}
	}
	if err := trusting.JSON(t.Context(), server.URL, &got); err != nil || got != 1 {
		t.Errorf("got %d, %v", got, err)
	}
}
