package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tabwire/tabwire/local/internal/cli/apiclient"
	"github.com/tabwire/tabwire/local/internal/cli/mcpstdio"
)

// Each poll is a request, which a deployment may be billed for.
const (
	pollLocal  = 2 * time.Second
	pollRemote = 30 * time.Second
)

// mcpFlags are mostly ShadowClaw's, taken so that a copied entry gets a useful answer.
type mcpFlags struct {
	poll                seconds
	transport, client   string
	relayTools, noRelay bool
}

func (a *app) mcpCommand() *cobra.Command {
	var f mcpFlags
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve MCP on stdio, for a host that starts a program",
		Args:  takes(0, 0),
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.relayMCP(cmd.Context(), f) },
	}
	flags := cmd.Flags()
	flags.Var(&f.poll, "poll", "how often to look for changed tools (default 2, or 30 for another machine)")
	flags.StringVar(&f.transport, "mcp-transport", "stdio", "")
	flags.StringVar(&f.client, "client", "", "with --transport webrtc, the tab's peer id")
	flags.BoolVar(&f.relayTools, "relay-client-tools", true, "")
	flags.BoolVar(&f.noRelay, "no-relay-client-tools", false, "")
	for _, name := range []string{"mcp-transport", "relay-client-tools", "no-relay-client-tools"} {
		flags.Lookup(name).Hidden = true
	}
	cmd.AddCommand(a.mcpConfigCommand())
	return cmd
}

func (f mcpFlags) check(transport string) error {
	switch {
	case f.transport != "stdio":
		return advise(fmt.Errorf("--mcp-transport must be stdio, not %q", f.transport),
			"For HTTP, point the host at /mcp of the server that `tabwire serve` runs.")
	case f.client != "" && transport != transportWebRTC:
		return advise(errors.New("--client is not available, since the server keeps the active tab"),
			"Give a tool its clientId, or call shadowclaw_server_set_active_client.")
	case f.noRelay || !f.relayTools:
		return advise(errors.New("the tabs' tools cannot be left out, since the server decides what is listed"),
			"Leave out the flag, and turn off unwanted tools in the host.")
	}
	return nil
}

func (a *app) relayMCP(ctx context.Context, f mcpFlags) error {
	if err := f.check(a.server.transport); err != nil {
		return err
	}
	ctx, stop := untilSignalled(ctx)
	defer stop()
	config := mcpstdio.Config{In: os.Stdin, Out: a.out.stdout, Log: func(text string) { a.out.note("tabwire: %s", text) }}
	if a.server.transport == transportWebRTC {
		return a.servePeerTools(ctx, f, config)
	}
	// Bad flags end it now. A server that is away may still come.
	api, err := a.server.awaitedClient(ctx)
	if err != nil && !apiclient.Outage(err) {
		return err
	}
	poll := pollLocal
	if api != nil && !api.Local() {
		poll = pollRemote
	}
	gateway := apiclient.NewGateway(a.server.awaitedClient)
	config.Gateway, config.Poll = gateway, f.poll.or(poll)
	config.Explain = func(err error) string {
		now := app{server: a.server, api: gateway.Client()}
		return now.explain(err)
	}
	return mcpstdio.Run(ctx, config)
}

// explain puts an error and its cure on one line.
func (a *app) explain(err error) string {
	return strings.TrimSpace(strings.TrimSuffix(err.Error(), ".") + ". " + a.cure(err))
}

// awaitedClient is [serverFlags.client], except that a named folder in which no
// runner has started yet means no server, rather than whichever has the default port.
func (f *serverFlags) awaitedClient(ctx context.Context) (*apiclient.Client, error) {
	address, err := f.address()
	if err == nil && f.checkTransport() == nil && address == "" && f.givenToken() == "" && f.folders() != nil && len(f.tokenFiles()) == 0 {
		return nil, advise(&apiclient.ConnectionError{URL: "the runner", Err: errors.New("its folder has no token file")},
			"Start it with `tabwire serve`, or check --data-dir.")
	}
	return f.client(ctx)
}
