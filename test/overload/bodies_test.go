//go:build slow

package overload

import (
	"strings"

	"github.com/tabwire/tabwire/test/rig"
)

func text(bytes int) string { return `"` + strings.Repeat("x", bytes) + `"` }

// wide is the array that takes the most memory once parsed.
func wide(bytes int) string { return "[" + strings.Repeat(`{"":0},`, bytes/7) + "0]" }

func command(clientID, value string) request {
	return request{path: "/api/control/command",
		body: `{"clientId":"` + clientID + `","action":"take","args":{"value":` + value + `}}`}
}

func mcpCall(tool, arguments string) request {
	return request{path: "/mcp", body: `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + tool +
		`","arguments":` + arguments + `}}`}
}

func toolCall(value string) request { return mcpCall("take", `{"value":`+value+`}`) }

func message(kind, payload string) request {
	return request{path: "/api/control/messages", body: `{"id":"1","type":"` + kind + `","payload":` + payload + `}`}
}

var taken = outcome{200, "taken"}

// sink connects a tab that takes anything, and answers briefly.
func (s *loadedRunner) sink() string {
	return s.Admin().Tab(rig.TabOptions{
		ID: "sink", LoadID: "load", Tools: []rig.Object{{"name": "take", "inputSchema": rig.Object{"type": "object"}}},
		Handle: func(rig.Command) (any, error) { return taken.text, nil },
	}).ID
}

func oversized(s *loadedRunner) {
	s.watched(func() { s.flood(command("nobody", text(s.messageMax)), overMessage) })
}

func oversizedChunked(s *loadedRunner) {
	r := command("nobody", text(2*s.messageMax))
	r.chunked = true
	s.watched(func() { s.flood(r, overMessage, overInFlight) })
}

// floodWithValid floods with a request that is within the limits, and so must work once the flood has ended.
func (s *loadedRunner) floodWithValid(r request) {
	s.watched(func() {
		s.flood(r, overInFlight, taken)
		s.once(r, taken)
	})
}

func largestREST(s *loadedRunner) { s.floodWithValid(command(s.sink(), text(s.largest()))) }

func largestMCP(s *loadedRunner) {
	s.sink()
	s.floodWithValid(toolCall(text(s.largest())))
}

func wideREST(s *loadedRunner) { s.floodWithValid(command(s.sink(), wide(s.largest()))) }

func wideMCP(s *loadedRunner) {
	s.sink()
	s.watched(func() {
		s.flood(toolCall(wide(s.largest())), outcome{413, overInFlight.text}, overInFlight)
		s.flood(toolCall(wide(256<<10)), taken, overInFlight)
	})
}

func deep(s *loadedRunner) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	tab, tooDeep := s.sink(), outcome{400, "max depth"}
	s.watched(func() {
		s.flood(command(tab, nested(11_000)), tooDeep)
		s.flood(toolCall(nested(11_000)), tooDeep, overInFlight)
		s.flood(command(tab, nested(9000)), taken)
		s.flood(toolCall(nested(9000)), taken, overInFlight)
	})
}
