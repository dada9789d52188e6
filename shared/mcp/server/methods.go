package server

import (
	"context"
	"errors"
	"maps"
)

// description is what initialize and server/discover both say.
type description struct {
	Capabilities struct {
		Tools       struct{} `json:"tools"`
		Resources   struct{} `json:"resources"`
		Prompts     struct{} `json:"prompts"`
		Completions struct{} `json:"completions"`
	} `json:"capabilities"`
	Instructions string `json:"instructions,omitempty"`
}

// result is the result of any method but tools/call. Each sets its own fields.
type result struct {
	common
	*description
	SupportedVersions []string                `json:"supportedVersions,omitzero"`
	Tools             []Tool                  `json:"tools,omitzero"`
	Resources         []Resource              `json:"resources,omitzero"`
	ResourceTemplates []Resource              `json:"resourceTemplates,omitzero"`
	Contents          []Contents              `json:"contents,omitzero"`
	Prompts           []Prompt                `json:"prompts,omitzero"`
	Messages          []PromptMessage         `json:"messages,omitzero"`
	Completion        *completion             `json:"completion,omitzero"`
	InputRequests     map[string]InputRequest `json:"inputRequests,omitzero"`
	RequestState      string                  `json:"requestState,omitzero"`
}

type completion struct {
	Values []string `json:"values"`
}

// common is what the modern era adds to results.
type common struct {
	ResultType string         `json:"resultType,omitempty"`
	Meta       map[string]any `json:"_meta,omitempty"`
	TTLMs      *int           `json:"ttlMs,omitempty"`
	CacheScope string         `json:"cacheScope,omitempty"`
}

func (p *post) common(m *message, resultType string) common {
	if !m.modern {
		return common{Meta: map[string]any{}}
	}
	return common{ResultType: resultType, Meta: map[string]any{"io.modelcontextprotocol/serverInfo": p.Info}}
}

func (p *post) dispatch(ctx context.Context, m *message, request *Request) (any, error) {
	complete, err := p.complete(ctx, m, request)
	if more, ok := errors.AsType[*inputRequired](err); ok {
		return result{common: p.common(m, "input_required"), InputRequests: more.Requests, RequestState: p.sealState(m, more.State)}, nil
	}
	return complete, err
}

func (p *post) complete(ctx context.Context, m *message, request *Request) (_ any, err error) {
	r, cacheable := result{common: p.common(m, "complete")}, m.modern
	switch method := m.Method; {
	case method == "tools/call":
		called, err := p.backend.CallTool(ctx, request)
		maps.Copy(r.Meta, called.Meta)
		called.Content = present(called.Content)
		return struct {
			common
			ToolResult
		}{r.common, called}, err
	case method == "server/discover" && m.modern:
		r.description, r.SupportedVersions = &description{Instructions: p.Instructions}, Versions()
	case method == "ping" && !m.modern:
	case method == "tools/list":
		r.Tools, err = list(p.backend.Tools(ctx))
	case method == "resources/list":
		r.Resources, err = list(p.backend.Resources(ctx))
	case method == "resources/templates/list":
		r.ResourceTemplates, err = list(p.backend.ResourceTemplates(ctx))
	case method == "resources/read":
		r.Contents, err = list(p.backend.ReadResource(ctx, request))
	case method == "prompts/list":
		r.Prompts, err = list(p.backend.Prompts(ctx))
	case method == "prompts/get":
		r.Messages, err = list(p.backend.GetPrompt(ctx, request))
		cacheable = false
	case method == "completion/complete":
		r.Completion, cacheable = &completion{[]string{}}, false
	default:
		err = errorf(CodeMethodNotFound, "Method not found: %.100s", method)
	}
	if cacheable { // But for no time: lists vary by token, and tabs come and go.
		r.TTLMs, r.CacheScope = new(0), "private"
	}
	return r, err
}

// present makes an empty list appear as [].
func present[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

func list[T any](items []T, err error) ([]T, error) { return present(items), err }
