package wire

import "encoding/json"

// ServerTool is what the catalog keeps of a tool.
type ServerTool struct {
	Name        string `json:"name"`
	Annotations Hints  `json:"annotations,omitzero"`
}

// Hints is the annotations that the approval policy reads.
type Hints struct {
	ReadOnly    *bool `json:"readOnlyHint,omitempty"`
	Destructive *bool `json:"destructiveHint,omitempty"`
}

// UnmarshalJSON also takes a bare name.
func (t *ServerTool) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &t.Name)
	}
	type plain ServerTool
	return json.Unmarshal(data, (*plain)(t))
}

// IsDestructive assumes the worst of a tool that says nothing, or contradicts itself.
func (h Hints) IsDestructive() bool {
	if h.Destructive != nil {
		return *h.Destructive
	}
	return h.ReadOnly == nil || !*h.ReadOnly
}
