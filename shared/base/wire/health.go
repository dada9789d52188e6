package wire

// Health is the reply of GET /api/control/health.
type Health struct {
	Status       string `json:"status"`
	ControlPlane bool   `json:"controlPlane"`
}

// Readiness is the reply of GET /readyz.
type Readiness struct {
	Status string `json:"status"`
}

// Gateway is how the gateway names itself.
type Gateway struct {
	Name      string `json:"name"`
	Version   string `json:"version"`
	Instance  string `json:"instance"`
	OAuthMode string `json:"oauthMode"`
	Resource  string `json:"resource"`
}

// GatewayHealth is the reply of GET /healthz.
type GatewayHealth struct {
	Status string `json:"status"`
	Gateway
	// VisibleTools counts no tabs' tools, since anyone may read it.
	VisibleTools int `json:"visibleTools"`
}
