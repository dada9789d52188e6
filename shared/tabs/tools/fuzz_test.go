package tools

import (
	"encoding/json"
	"testing"

	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

func FuzzACatalogKeepsToItsLimits(f *testing.F) {
	limits := config.Limits{Tools: 3, ToolDefinition: 80, Catalog: 120}
	f.Add(`[{"name":"a","inputSchema":{}},{"name":"a"},{"name":"\u0000"},7,{"name":"b"}]`)
	f.Add(`[{"name":"a"},{"name":"b"},{"name":"c"},{"name":"d"}]`)
	f.Fuzz(func(t *testing.T, array string) {
		if !json.Valid([]byte(array)) {
			return
		}
		tools, problem := parse(limits, []byte(array))
		if problem != nil && !fault.BadRequest.Is(problem) && !fault.TooLarge.Is(problem) {
			t.Errorf("the tab is not told the cause: %v", problem)
		}
		names := map[string]bool{"": true}
		for i, tool := range tools {
			if i >= limits.Tools || names[tool.Name] || wire.CheckName("name", tool.Name) != nil {
				t.Errorf("kept %s", wire.Encode(tools))
			}
			names[tool.Name] = true
		}
	})
}
