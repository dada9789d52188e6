// Package origin owns how web origins and host names are read and compared.
package origin

import (
	"net/netip"
	"net/url"
	"strings"
)

// Origin is a scheme, host and port, spelled as a browser sends them.
type Origin struct {
	Scheme string
	// Host includes the port, unless that is the scheme's default.
	Host string
}

// lengthMax is what the longest host name needs, with room for a scheme and a port.
const lengthMax = 300

// Parse returns the origin of a URL of any scheme. "null" and file URLs have none.
func Parse(text string) (Origin, bool) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme == "" || u.Hostname() == "" || u.User != nil {
		return Origin{}, false
	}
	host := strings.ToLower(u.Host)
	if u.Scheme == "http" {
		host = strings.TrimSuffix(host, ":80")
	}
	if u.Scheme == "https" {
		host = strings.TrimSuffix(host, ":443")
	}
	o := Origin{u.Scheme, host}
	unprintable := strings.ContainsFunc(host, func(r rune) bool { return r <= ' ' || r > '~' })
	if unprintable || len(o.String()) > lengthMax {
		return Origin{}, false
	}
	return o, true
}

func (o Origin) String() string { return o.Scheme + "://" + o.Host }

// WebHostname is the host name of an http or https origin. An app's own scheme
// has none, since app://localhost says nothing about where the page came from.
func (o Origin) WebHostname() string {
	if o.Scheme != "http" && o.Scheme != "https" {
		return ""
	}
	return Hostname(o.Host)
}

// Hostname drops the port and brackets from a Host header or a remote address.
func Hostname(hostPort string) string {
	return strings.ToLower((&url.URL{Host: hostPort}).Hostname())
}

// IsLoopback reports whether a host name can only mean this machine. It looks nothing up.
func IsLoopback(hostname string) bool {
	if hostname == "localhost" || strings.HasSuffix(hostname, ".localhost") {
		return true
	}
	address, err := netip.ParseAddr(hostname)
	return err == nil && address.IsLoopback()
}

// IsSecure reports whether a URL is https, or http that stays on this machine.
func IsSecure(url string) bool {
	o, ok := Parse(url)
	return ok && (o.Scheme == "https" || IsLoopback(o.WebHostname()))
}

// IsPrivate reports whether a host name is an address on a private network.
func IsPrivate(hostname string) bool {
	address, err := netip.ParseAddr(hostname)
	return err == nil && address.IsPrivate()
}

// CanonicalURL ignores the case of scheme and host, a default port and a trailing slash. It is "" for a URL with a query or a fragment.
func CanonicalURL(text string) string {
	o, ok := Parse(text)
	parts := strings.SplitN(text, "/", 4)
	if !ok || strings.ContainsAny(text, "?#") {
		return ""
	}
	if len(parts) < 4 {
		return o.String()
	}
	return strings.TrimRight(o.String()+"/"+parts[3], "/")
}
