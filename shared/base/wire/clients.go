package wire

import "encoding/json"

// ClientState says whether a client can be reached.
type ClientState string

// The states of a client.
const (
	Connected    ClientState = "connected"
	Reconnecting ClientState = "reconnecting"
	Offline      ClientState = "offline"
	Pending      ClientState = "pending"
	Revoked      ClientState = "revoked"
)

// Reachable reports whether a command is accepted without being queued.
func (s ClientState) Reachable() bool { return s == Connected || s == Reconnecting }

// Credential is the kind of proof that a request or a client came with.
type Credential string

// The kinds of credential.
const (
	CredentialControl Credential = "control"
	CredentialDevice  Credential = "device"
	CredentialNone    Credential = "none"
)

// Client is one tab, or several ShadowClaw tabs that share an id.
type Client struct {
	ClientID     string      `json:"clientId"`
	DeviceLabel  string      `json:"deviceLabel"`
	Capabilities []string    `json:"capabilities"`
	Version      string      `json:"version"`
	PeerID       string      `json:"peerId,omitempty"`
	ConnectedAt  int64       `json:"connectedAt"`
	LastSeen     int64       `json:"lastSeen"`
	State        ClientState `json:"state"`
	Transport    string      `json:"transport,omitempty"`
	Origin       string      `json:"origin,omitempty"`
	Credential   Credential  `json:"credential"`
	DeviceID     string      `json:"deviceId,omitempty"`
}

// ClientList is the reply of GET /api/control/clients.
type ClientList struct {
	Clients []Client `json:"clients"`
}

// ClientRef is the body of the approve and revoke routes.
type ClientRef struct {
	ClientID string `json:"clientId"`
}

// Tool is a tab's description of one of its tools.
type Tool struct {
	Name        string          `json:"name"`
	Title       string          `json:"title,omitempty"`
	Description string          `json:"description,omitempty"`
	InputSchema json.RawMessage `json:"inputSchema,omitempty"`
	Annotations json.RawMessage `json:"annotations,omitempty"`
}

// Catalog is the tools of one client.
type Catalog struct {
	ClientID string `json:"clientId"`
	Tools    []Tool `json:"tools"`
	// Pushed is set for a tab that runs our library, and so knows our additions to invoke-tool.
	Pushed bool `json:"-"`
}

// CatalogList is the reply of GET /api/control/tools.
type CatalogList struct {
	Clients []Catalog `json:"clients"`
}
