package present

import (
	"encoding/base64"
	"encoding/json"
	"slices"

	"github.com/tabwire/tabwire/shared/base/redact"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/server"
)

// ResultOf shows a tab's answer to an action, in the forms that ShadowClaw uses.
func ResultOf(action string, answer wire.Result) server.ToolResult {
	switch {
	case action != wire.ActionInvokeTool:
		if answer.Error = redact.WithoutStack(answer.Error); wire.Absent(answer.Data) {
			answer.Data = wire.Encode(answer)
		}
		return server.ToolResult{Content: server.Text(wire.Indent(answer.Data)).Content, IsError: !answer.Success}
	case !answer.Success:
		return server.Failure("Tool execution error: " + answer.Error)
	}
	value := wire.ToolValue(answer.Data)
	if rich, ok := richResult(value); ok {
		return rich
	}
	return server.Text(TextOf(value))
}

// richResult recognizes a value that is an MCP result already. One that only
// looks like it, such as an article with "content", is shown as plain JSON.
func richResult(value json.RawMessage) (result server.ToolResult, ok bool) {
	var parsed struct {
		server.ToolResult
		Content json.RawMessage `json:"content"`
	}
	if !wire.IsObject(value) || json.Unmarshal(value, &parsed) != nil {
		return result, false
	}
	blocks, err := wire.Elements("content", parsed.Content, blocksMax)
	result = parsed.ToolResult
	if err != nil || json.Unmarshal(wire.Encode(blocks), &result.Content) != nil || slices.ContainsFunc(result.Content, malformed) {
		return result, false
	}
	if !wire.IsObject(result.StructuredContent) {
		if !wire.Absent(result.StructuredContent) {
			return result, false
		}
		result.StructuredContent = nil
		return result, len(result.Content) > 0
	}
	if len(result.Content) == 0 { // For the hosts that read only text.
		result.Content = server.Text(wire.Indent(result.StructuredContent)).Content
	}
	return result, true
}

func malformed(block server.Content) bool {
	switch resource := block.Resource; block.Type {
	case server.TypeText:
		return block.Text == nil
	case server.TypeImage, server.TypeAudio:
		return block.Data == "" || block.MIMEType == "" || !isBase64(block.Data)
	case server.TypeResource:
		return resource == nil || resource.URI == "" || (resource.Text == nil && (resource.Blob == nil || !isBase64(*resource.Blob)))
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
