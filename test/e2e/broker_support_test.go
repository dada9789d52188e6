package e2e

import (
	"testing"

	"github.com/tabwire/tabwire/test/rig"
)

// bindPersona makes a persona with these bindings.
func bindPersona(s *rig.Server, id string, bindings ...rig.Object) {
	s.Admin().Do("PUT", "/api/mcp/personas/"+id, rig.Object{}).Want(200)
	s.Admin().Do("PUT", "/api/mcp/bindings/"+id, rig.Object{"bindings": append([]rig.Object{}, bindings...)}).Want(200)
}

// bound is a binding to some of a server's tools, or with none to all.
func bound(slug string, tools ...string) rig.Object {
	return rig.Object{"server_slug": slug, "tool_allow": tools}
}

func launchConfig(s *rig.Server, sessionID, personaID string) rig.Reply {
	return s.Admin().Post("/api/mcp/sessions/"+sessionID+"/launch-config", rig.Object{"personaId": personaID})
}

func endSession(s *rig.Server, sessionID string) rig.Reply {
	return s.Admin().Do("DELETE", "/api/mcp/sessions/"+sessionID, nil)
}

// agentOf is a client with the bearer token that a launch got for one server.
func agentOf(t *testing.T, s *rig.Server, launch rig.Reply, slug string) rig.Client {
	t.Helper()
	authorization := launch.Want(200).Get("mcpConfig.mcpServers." + slug + ".headers.Authorization")
	if authorization == "" {
		t.Fatalf("the launch has no token for %s: %s", slug, launch.Body)
	}
	return s.As(rig.Headers{"Authorization": authorization})
}
