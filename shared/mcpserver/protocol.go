// Package mcpserver owns the Model Context Protocol over Streamable HTTP. It
// knows nothing of tabs: a [Backend] supplies the tools, resources and prompts.
//
// It serves two eras. In the modern one, from 2026-07-28, every request stands
// alone and names its version. In the legacy one a host opens a session with
// initialize. Neither has subscriptions or logging here.
package mcpserver

import (
	"context"
	"encoding/json"
	"slices"
)

const (
	versionModern = "2026-07-28"
	// versionBatches is the one version in which a POST may hold several messages.
	versionBatches = "2025-03-26"
)

// legacyVersions is newest first.
var legacyVersions = []string{"2025-11-25", "2025-06-18", versionBatches, "2024-11-05"}

// Versions lists those that are served, newest first.
func Versions() []string { return append([]string{versionModern}, legacyVersions...) }

// AgreeVersion is the answer to a host that asks for a version in initialize.
func AgreeVersion(asked string) string {
	if slices.Contains(legacyVersions, asked) {
		return asked
	}
	return legacyVersions[0]
}

// Backend is what one caller can see and do.
type Backend interface {
	Tools(ctx context.Context) ([]Tool, error)
	// CallTool reports a tool's own failure in the result, where the model can read it.
	CallTool(ctx context.Context, call *Request) (ToolResult, error)
	// CallRefused is told of a tools/call that the protocol refused before it came to CallTool.
	CallRefused(ctx context.Context, name string, arguments json.RawMessage, refusal error)
	// Cancel stops the call that had this [Request.Ticket], on any instance.
	Cancel(ctx context.Context, ticket string) error

	Resources(ctx context.Context) ([]Resource, error)
	ResourceTemplates(ctx context.Context) ([]Resource, error)
	ReadResource(ctx context.Context, read *Request) ([]Contents, error)

	Prompts(ctx context.Context) ([]Prompt, error)
	GetPrompt(ctx context.Context, get *Request) ([]PromptMessage, error)
}

// Implementation names the server.
type Implementation struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// Tool is an entry of tools/list.
type Tool struct {
	Name        string          `json:"name"`
	Title       string          `json:"title,omitempty"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
	Annotations Annotations     `json:"annotations,omitzero"`
}

// Annotations are hints about a tool. A host assumes the worst of one that is absent.
type Annotations struct {
	ReadOnlyHint    *bool `json:"readOnlyHint,omitempty"`
	DestructiveHint *bool `json:"destructiveHint,omitempty"`
	IdempotentHint  *bool `json:"idempotentHint,omitempty"`
	OpenWorldHint   *bool `json:"openWorldHint,omitempty"`
}

// ToolResult is the result of tools/call.
type ToolResult struct {
	Content           []Content       `json:"content"`
	StructuredContent json.RawMessage `json:"structuredContent,omitempty"`
	IsError           bool            `json:"isError"`
	// Meta goes into the result's _meta.
	Meta map[string]any `json:"-"`
}

// The values of [Content.Type].
const (
	TypeText         = "text"
	TypeImage        = "image"
	TypeAudio        = "audio"
	TypeResource     = "resource"
	TypeResourceLink = "resource_link"
)

// Content is one block of a result or a prompt. Its type says which fields it has.
type Content struct {
	Type        string    `json:"type"`
	Text        *string   `json:"text,omitempty"`
	Data        string    `json:"data,omitempty"`
	MIMEType    string    `json:"mimeType,omitempty"`
	Resource    *Contents `json:"resource,omitempty"`
	URI         string    `json:"uri,omitempty"`
	Name        string    `json:"name,omitempty"`
	Description string    `json:"description,omitempty"`
}

// TextBlock is a block of text.
func TextBlock(text string) Content { return Content{Type: TypeText, Text: &text} }

// Text is a result of one block of text.
func Text(text string) ToolResult { return ToolResult{Content: []Content{TextBlock(text)}} }

// Failure is the result of a tool that failed.
func Failure(text string) ToolResult { return ToolResult{Content: Text(text).Content, IsError: true} }

// Resource is an entry of resources/list or, with a URITemplate, of resources/templates/list.
type Resource struct {
	URI         string `json:"uri,omitempty"`
	URITemplate string `json:"uriTemplate,omitempty"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	MIMEType    string `json:"mimeType,omitempty"`
}

// Contents is a resource's text, or its bytes in base64.
type Contents struct {
	URI      string  `json:"uri"`
	MIMEType string  `json:"mimeType,omitempty"`
	Text     *string `json:"text,omitempty"`
	Blob     *string `json:"blob,omitempty"`
}

// Prompt is an entry of prompts/list.
type Prompt struct {
	Name        string           `json:"name"`
	Description string           `json:"description,omitempty"`
	Arguments   []PromptArgument `json:"arguments,omitempty"`
}

// PromptArgument describes an argument of a prompt.
type PromptArgument struct {
	Name     string `json:"name"`
	Required bool   `json:"required"`
}

// PromptMessage is one message of a prompt.
type PromptMessage struct {
	Role    string  `json:"role"`
	Content Content `json:"content"`
}
