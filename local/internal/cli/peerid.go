package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tabwire/tabwire/shared/base/privatefile"
	"github.com/tabwire/tabwire/shared/base/wire"
)

const peerIDFile = "cli-peer-id"

func (a *app) peerIDCommand() *cobra.Command {
	var set string
	cmd := &cobra.Command{
		Use:       "peer-id",
		Aliases:   []string{"webrtc-peer-id"},
		Short:     "Print or change the id by which tabs know this CLI",
		ValidArgs: []string{"renew", "generate", "new"}, // ShadowClaw's words for --renew.
		Args:      cobra.MatchAll(takes(0, 1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				a.server.renewPeerID = true
			}
			hasSet := cmd.Flags().Changed("set")
			if hasSet && a.server.renewPeerID {
				return usageError(cmd, errors.New("--set and --renew exclude each other"))
			}
			folder, err := a.server.peerFolder()
			if err != nil {
				return err
			}
			if hasSet {
				if err := storePeerID(folder, set); err != nil {
					return err
				}
			}
			return a.showPeerID(folder, hasSet || a.server.renewPeerID)
		},
	}
	cmd.Flags().BoolVarP(&a.server.renewPeerID, "renew", "r", false, "replace the id with a new one")
	cmd.Flags().StringVar(&set, "set", "", "replace the id with this one")
	cmd.Flags().BoolP("quiet", "q", false, "") // ShadowClaw has this flag. Here the output is always just the id.
	cmd.Flags().Lookup("quiet").Hidden = true
	return cmd
}

func (a *app) showPeerID(folder string, replaced bool) error {
	id, err := a.server.ownPeerID(folder)
	if err != nil {
		return err
	}
	if replaced && a.server.givenPeerID() != "" {
		a.out.warn("the stored id was replaced, but --peer-id or TABWIRE_CLI_PEER_ID overrides it")
	}
	a.out.either(struct {
		PeerID   string `json:"peerId"`
		FilePath string `json:"filePath"`
		Renewed  bool   `json:"renewed"`
	}{id, filepath.Join(folder, peerIDFile), replaced}, func() { a.out.line("%s", id) })
	return nil
}

func (f *serverFlags) givenPeerID() string {
	return cmp.Or(f.peerID, variable("TABWIRE_CLI_PEER_ID", "SHADOWCLAW_CLI_PEER_ID"))
}

// ownPeerID returns the id that was given, or else the stored one, which it creates on first use.
func (f *serverFlags) ownPeerID(folder string) (string, error) {
	if f.renewPeerID {
		if err := storePeerID(folder, newPeerID()); err != nil {
			return "", err
		}
	}
	if id := f.givenPeerID(); id != "" {
		return id, wire.CheckPeerID("A peer id", id)
	}
	id, err := privatefile.Secret(folder, peerIDFile, newPeerID)
	if err == nil {
		err = wire.CheckPeerID("A peer id", id)
	}
	if err != nil {
		return "", advise(fmt.Errorf("%s: %w", peerIDFile, err), "Make a new one with `tabwire peer-id --renew`.")
	}
	return id, nil
}

func newPeerID() string { return "cli-" + strings.ToLower(wire.NewID()) }

func storePeerID(folder, id string) error {
	if err := wire.CheckPeerID("A peer id", id); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	return privatefile.Replace(root, peerIDFile, []byte(id+"\n"))
}
