// Package server owns the Model Context Protocol over Streamable HTTP. It
// knows nothing of tabs: a [Backend] supplies the tools, resources and prompts.
//
// It serves two eras. In the modern one, from 2026-07-28, every request stands
// alone and names its version. In the legacy one a host opens a session with
// initialize. Neither has subscriptions or logging here.
package server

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
