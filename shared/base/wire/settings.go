package wire

// Setting is one of the gateway's settings.
type Setting struct {
	Key string `json:"key"`
	// Value is in force on the answering server, which read it at its start.
	Value string `json:"value"`
	// Source is where Value came from: default, environment or table.
	Source string `json:"source"`
	// Stored is the table's value now.
	Stored *string `json:"stored,omitempty"`
}

// SettingList is the reply of GET /api/settings.
type SettingList struct {
	Settings []Setting `json:"settings"`
}

// SettingValue is the body of PUT /api/settings/{key}. The value may be empty.
type SettingValue struct {
	Value string `json:"value"`
}
