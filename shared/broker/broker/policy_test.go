package broker

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/broker/issuer"
)

func serverOf(t *testing.T, slug, tier, tools string) (server wire.Server) {
	err := wire.Decode(fmt.Appendf(nil, `{"slug":%q,"trust_tier":%q,"tools":%s}`, slug, tier, tools), &server)
	if err != nil {
		t.Fatal(err)
	}
	return server
}

const (
	safeTools = `{"name":"read","annotations":{"readOnlyHint":true}},
		{"name":"add","annotations":{"destructiveHint":false}}`
	allTools = `[` + safeTools + `,{"name":"wipe","annotations":{"destructiveHint":true}},"bare",
		{"name":"write","annotations":{"readOnlyHint":false}},
		{"name":"both","annotations":{"readOnlyHint":true,"destructiveHint":true}}]`
)

func TestApprovalPolicy(t *testing.T) {
	for _, c := range []struct {
		slug, tier, has, bound string
		explicit               *bool
		want                   bool
	}{
		{"docs", "trusted", allTools, "read add", nil, false},
		{"docs", "trusted", allTools, "read wipe", nil, true},
		{"docs", "trusted", allTools, "bare", nil, true},
		{"docs", "trusted", allTools, "write", nil, true},
		{"docs", "trusted", allTools, "both", nil, true},
		{"docs", "trusted", allTools, "*", nil, true},
		{"docs", "trusted", "[" + safeTools + "]", "*", nil, false},
		{"docs", "trusted", "null", "*", nil, true},
		{"docs", "trusted", "null", "read", nil, true},
		{"docs", "untrusted", allTools, "read", nil, true},
		{"docs", "untrusted", allTools, "wipe", new(false), false},
		{"docs", "trusted", allTools, "read", new(true), true},
		{"tabs", "trusted", allTools, "read", nil, false},
		{"tabs", "trusted", allTools, "read later", nil, true},
		{"tabs", "trusted", "[" + safeTools + "]", "*", nil, true},
	} {
		got, why := approval(serverOf(t, c.slug, c.tier, c.has), strings.Fields(c.bound), c.explicit)
		if got != c.want {
			t.Errorf("%s %s %q of %.20s: approval is %t, because %s", c.tier, c.slug, c.bound, c.has, got, why)
		}
	}
}

func TestNarrowing(t *testing.T) {
	for _, c := range []struct {
		slug, has string
		allow     []string
		// want is what is within the entitlement, what is beyond it, and what can be called.
		want string
	}{
		{"docs", `["a","b"]`, nil, "[*] [] [a b]"},
		{"docs", `["a","*"]`, []string{"*"}, "[*] [] [a]"},
		{"docs", `["a","b"]`, []string{}, "[] [] []"},
		{"docs", `["a","b"]`, []string{"b", "b"}, "[b] [] [b]"},
		{"docs", `["a","b"]`, []string{"a", "A", "c"}, "[a] [A c] [a]"},
		{"docs", `[]`, []string{"a"}, "[] [a] []"},
		{"docs", `[]`, nil, "[*] [] []"},
		{"docs", `null`, []string{"a"}, "[a] [] [a]"},
		{"docs", `null`, nil, "[*] [] [*]"},
		{"tabs", `["a"]`, []string{"later"}, "[later] [] [later]"},
		{"tabs", `["a"]`, nil, "[*] [] [*]"},
	} {
		server := serverOf(t, c.slug, "trusted", c.has)
		within, beyond := narrow(server, c.allow)
		if got := fmt.Sprint(within, beyond, callable(server, within)); got != c.want {
			t.Errorf("%v of %s %s gives %s, want %s", c.allow, c.slug, c.has, got, c.want)
		}
	}
}

func TestTokenIsHeldToWhatWasAsked(t *testing.T) {
	for granted, want := range map[string]string{
		"mcp:docs:a mcp:docs:b":  "<nil> []",
		"mcp:docs:a":             "<nil> [the issuer granted only a]",
		"mcp:docs:*":             "wider",
		"mcp:docs:a mcp:docs:c":  "wider",
		"mcp:docs:a mcp:other:a": "wider",
		"mcp:docs:a tabs:call":   "wider",
		"":                       "none of its tools",
	} {
		c := connection{LaunchedServer: wire.LaunchedServer{Slug: "docs"}, bound: []string{"a", "b"}}
		err := c.accept(issuer.TokenRequest{}, issuer.Token{Scopes: strings.Fields(granted)})
		if got := fmt.Sprint(err, c.warnings); !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", granted, got, want)
		}
	}
	c := connection{LaunchedServer: wire.LaunchedServer{Slug: "docs"}, bound: []string{access.EveryTool}}
	bound := issuer.TokenRequest{Holder: wire.HolderKey{Binding: "dpop"}}
	err := c.accept(bound, issuer.Token{Scopes: []string{"mcp:docs:*"}})
	if err == nil {
		t.Error("a bearer token passed as bound")
	}
}

func TestHostRules(t *testing.T) {
	for _, c := range []struct {
		slug, transport, has, bound string
		approval                    bool
		// want is what is bound, pre-approved, asked about and denied.
		want string
	}{
		{"s", "http", `["a.b","c"]`, "*", false, "{[mcp__s] [mcp__s__a_b mcp__s__c] [] []}"},
		{"s", "http", `null`, "*", false, "{[mcp__s] [mcp__s] [] []}"},
		{"s", "http", `["a","c"]`, "*", true, "{[mcp__s] [] [mcp__s] []}"},
		{"s", "http", `["a","c"]`, "a", false, "{[mcp__s__a] [mcp__s__a] [] []}"},
		{"s", "stdio", `["a","c,Bash(*)"]`, "a", false, "{[mcp__s__a] [mcp__s__a] [] [mcp__s__c_Bash___]}"},
		{"tabs", "http", `[]`, "a", true, "{[mcp__tabs__p_a] [] [mcp__tabs__p_a mcp__tabs__tabs] []}"},
	} {
		server := serverOf(t, c.slug, "trusted", c.has)
		server.Transport = c.transport
		if got := fmt.Sprint(rulesFor(server, strings.Fields(c.bound), c.approval, "p_")); got != c.want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func TestFeedCannotReachWhatIsTheOwners(t *testing.T) {
	for want, spec := range map[string]wire.ServerSpec{
		"command": {Transport: "stdio", Command: "sh"},
		"vault":   {Transport: "http", Endpoint: "https://a.example", Credential: "vault:key"},
		"https":   {Transport: "http", Endpoint: "http://192.168.1.1"},
	} {
		if err := new(Broker).checkEntitlement(&spec, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v", spec, err)
		}
	}
}
