// Package server serves the Model Context Protocol over Streamable HTTP. It knows nothing of tabs: a [Backend]
// supplies the tools, resources and prompts.
//
// It serves both of the eras that package protocol describes, with neither subscriptions nor logging.
package server

import (
	"context"
	"encoding/json"
)

// Backend is what one caller can see and do.
type Backend interface {
	Tools(ctx context.Context) ([]Tool, error)
	// CallTool reports a tool's own failure in the result, where the model can read it.
	CallTool(ctx context.Context, call *Request) (ToolResult, error)
	// CallRefused is called instead of CallTool for a tools/call that breaks a rule of the protocol.
	CallRefused(ctx context.Context, name string, arguments json.RawMessage, refusal error)
	// Cancel stops the call that had this [Request.Ticket], on any instance.
	Cancel(ctx context.Context, ticket string) error

	Resources(ctx context.Context) ([]Resource, error)
	ResourceTemplates(ctx context.Context) ([]Resource, error)
	ReadResource(ctx context.Context, read *Request) ([]Contents, error)

	Prompts(ctx context.Context) ([]Prompt, error)
	GetPrompt(ctx context.Context, get *Request) ([]PromptMessage, error)
}
