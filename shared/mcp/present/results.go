package present

import (
	"encoding/base64"
	"encoding/json"

	"github.com/tabwire/tabwire/shared/base/redact"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/server"
)

// ResultOf converts a tab's answer to an action into a tool result, in the forms that ShadowClaw uses.
func ResultOf(action string, answer wire.Result) server.ToolResult {
	if action != wire.ActionInvokeTool {
		return actionResult(answer)
	}
	if !answer.Success {
		return server.Failure("Tool execution error: " + answer.Error)
	}
	value := wire.ToolValue(answer.Data)
	if result, ok := parseMCPResult(value); ok {
		return result
	}
	return server.Text(TextOf(value))
}

// actionResult shows the answer's data as JSON, or the whole answer if it has no data.
func actionResult(answer wire.Result) server.ToolResult {
	shown := answer.Data
	if wire.Absent(shown) {
		answer.Error = redact.WithoutStack(answer.Error)
		shown = wire.Encode(answer)
	}
	result := server.Text(wire.Indent(shown))
	result.IsError = !answer.Success
	return result
}

// parseMCPResult recognizes a value that is an MCP result already. It returns false for a value that only resembles
// one, such as an article with a "content" field.
func parseMCPResult(value json.RawMessage) (server.ToolResult, bool) {
	var parsed struct {
		server.ToolResult
		Content json.RawMessage `json:"content"`
	}
	if !wire.IsObject(value) || json.Unmarshal(value, &parsed) != nil {
		return server.ToolResult{}, false
	}
	blocks, ok := parseBlocks(parsed.Content)
	if !ok {
		return server.ToolResult{}, false
	}
	result := parsed.ToolResult
	result.Content = blocks
	if wire.Absent(result.StructuredContent) {
		result.StructuredContent = nil
		return result, len(blocks) > 0
	}
	if !wire.IsObject(result.StructuredContent) {
		return server.ToolResult{}, false
	}
	if len(blocks) == 0 { // Some hosts read only text.
		result.Content = server.Text(wire.Indent(result.StructuredContent)).Content
	}
	return result, true
}

// parseBlocks reads up to blocksMax+1 blocks, and reports whether they are all well formed.
func parseBlocks(content json.RawMessage) ([]server.Content, bool) {
	elements, err := wire.Elements("content", content, blocksMax)
	if err != nil {
		return nil, false
	}
	blocks := make([]server.Content, len(elements))
	for i, element := range elements {
		if json.Unmarshal(element, &blocks[i]) != nil || malformed(blocks[i]) {
			return nil, false
		}
	}
	return blocks, true
}

func malformed(block server.Content) bool {
	switch block.Type {
	case server.TypeText:
		return block.Text == nil
	case server.TypeImage, server.TypeAudio:
		return block.Data == "" || block.MIMEType == "" || !isBase64(block.Data)
	case server.TypeResource:
		resource := block.Resource
		if resource == nil || resource.URI == "" {
			return true
		}
		return resource.Text == nil && (resource.Blob == nil || !isBase64(*resource.Blob))
	case server.TypeResourceLink:
		return block.URI == "" || block.Name == ""
	}
	return true
}

func isBase64(text string) bool {
	_, err := base64.StdEncoding.DecodeString(text)
	return err == nil
}

// TextOf shows a string as it is, and anything else as indented JSON.
func TextOf(value json.RawMessage) string {
	var text string
	if !wire.Absent(value) && json.Unmarshal(value, &text) == nil {
		return text
	}
	return wire.Indent(value)
}
