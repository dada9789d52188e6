package rig

import (
	"os"
	"path/filepath"
	"strings"
)

// MasterKey is the key of a server, in padded base64.
func (s *Server) MasterKey() string {
	if s.Stack != nil {
		return strings.TrimRight(s.Stack.Secret("TABWIRE_MASTER_KEY"), "=") + "=" // The template generates it unpadded.
	}
	if kept, err := os.ReadFile(filepath.Join(s.DataDir, "master-key")); err == nil {
		return strings.TrimSpace(string(kept))
	}
	return masterKey
}
