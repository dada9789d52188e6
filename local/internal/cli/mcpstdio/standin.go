package mcpstdio

import (
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/server"
)

var serverInfo = server.Implementation{Name: "tabwire", Version: wire.Version}

// uncached is what the modern era wants in a result that lists something.
type uncached struct {
	ResultType string `json:"resultType"`
	TTLMs      int    `json:"ttlMs"`
	CacheScope string `json:"cacheScope"`
	Meta       struct {
		ServerInfo server.Implementation `json:"io.modelcontextprotocol/serverInfo"`
	} `json:"_meta"`
}

// uncachedFor is nil in the legacy era.
func uncachedFor(m *message) *uncached {
	if !m.modern() {
		return nil
	}
	modern := &uncached{ResultType: "complete", CacheScope: "private"}
	modern.Meta.ServerInfo = serverInfo
	return modern
}

func toolList(m *message, tools []server.Tool) any {
	return struct {
		*uncached
		Tools []server.Tool `json:"tools"`
	}{uncachedFor(m), append([]server.Tool{}, tools...)}
}

// standIn answers a host's opening requests while no server has started, since
// a host gives up for good on a failure. It returns nil for other requests.
func standIn(m *message) any {
	switch {
	case m.Method == methodInitialize && !m.modern():
		return struct {
			ProtocolVersion string                `json:"protocolVersion"`
			ServerInfo      server.Implementation `json:"serverInfo"`
		}{server.AgreeVersion(m.params.ProtocolVersion), serverInfo}
	case m.Method == methodDiscover && m.modern():
		return struct {
			*uncached
			SupportedVersions []string `json:"supportedVersions"`
		}{uncachedFor(m), server.Versions()}
	case m.Method == methodList:
		return toolList(m, nil)
	}
	return nil
}
