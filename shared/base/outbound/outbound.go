// Package outbound makes HTTP requests to other servers, with limits that make it safe to fetch URLs from
// untrusted callers.
package outbound

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"github.com/tabwire/tabwire/shared/base/origin"
)

const (
	timeout  = 5 * time.Second
	bytesMax = 64 << 10
)

// Fetcher gets small JSON documents, and follows no redirect.
type Fetcher struct{ client *http.Client }

// Through returns a fetcher that does not restrict addresses. It is for servers that the owner configured.
func Through(transport http.RoundTripper) Fetcher {
	return Fetcher{&http.Client{
		Transport: transport, Timeout: timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Public returns a fetcher that reaches only public addresses. It checks the
// address that is being dialled, so no answer from DNS can get round it.
func Public() Fetcher {
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error { return checkPublic(address) }}
	return Through(&http.Transport{
		DialContext:            dialer.DialContext,
		DisableKeepAlives:      true,
		MaxResponseHeaderBytes: bytesMax,
	})
}

// reservedRanges are the ranges that netip counts as global unicast, but that are not on the public internet
// or can be translated to an address that is not.
var reservedRanges = prefixes(
	"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24",
	"198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "240.0.0.0/4",
	"::/3", "2001::/23", "2001:db8::/32", "2002::/16", "4000::/2", "8000::/1",
)

func prefixes(texts ...string) (parsed []netip.Prefix) {
	for _, text := range texts {
		parsed = append(parsed, netip.MustParsePrefix(text))
	}
	return parsed
}

var errNotPublic = errors.New("the address is not public")

func checkPublic(hostPort string) error {
	parsed, err := netip.ParseAddrPort(hostPort)
	if err != nil {
		return errNotPublic
	}
	address := parsed.Addr().Unmap().WithZone("")
	reserved := slices.ContainsFunc(reservedRanges, func(p netip.Prefix) bool { return p.Contains(address) })
	if !address.IsGlobalUnicast() || address.IsPrivate() || reserved {
		return errNotPublic
	}
	return nil
}

// MayBePublic returns false for a host that [Public] is sure to refuse. It does not query DNS.
func MayBePublic(hostname string) bool {
	if _, err := netip.ParseAddr(hostname); err == nil {
		return checkPublic(net.JoinHostPort(hostname, "443")) == nil
	}
	return hostname != "" && !origin.IsLoopback(hostname)
}

// Do sends any request, with the fetcher's address check and timeout, and without following redirects.
func (f Fetcher) Do(request *http.Request) (*http.Response, error) { return f.client.Do(request) }

// JSON fetches a document, and parses it.
func (f Fetcher) JSON(ctx context.Context, url string, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "application/json")
	response, err := f.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered with status %d", url, response.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, bytesMax+1))
	if err != nil {
		return err
	}
	if len(body) > bytesMax {
		return fmt.Errorf("%s is over %d KB", url, bytesMax>>10)
	}
	return json.Unmarshal(body, into)
}
