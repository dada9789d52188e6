package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tabwire/tabwire/local/internal/cli/apiclient"
	"github.com/tabwire/tabwire/shared/mcp/hosts"
)

func (a *app) mcpConfigCommand() *cobra.Command {
	byName := map[string]hosts.Host{}
	for _, host := range hosts.All {
		if host.File != "" {
			byName[host.Name] = host
		}
	}
	names := slices.Sorted(maps.Keys(byName))
	return &cobra.Command{
		Use:       "config HOST",
		Short:     "Print the entry for " + strings.Join(names, ", "),
		Args:      takes(1, 1),
		ValidArgs: names,
		RunE: func(_ *cobra.Command, args []string) error {
			host, ok := byName[args[0]]
			if !ok {
				return advise(fmt.Errorf("unknown host %q", args[0]), "Choose one of %s.", strings.Join(names, ", "))
			}
			return a.printMCPConfig(host)
		},
	}
}

func (a *app) printMCPConfig(host hosts.Host) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	flags, remote, err := a.server.asArguments()
	if err != nil {
		return err
	}
	for _, word := range append([]string{program}, flags...) {
		if strings.Contains(word, "${") {
			return fmt.Errorf("%q contains ${, which a host would replace with a variable", word)
		}
	}
	entry := host.StdioEntry(program, append([]string{"mcp"}, flags...))
	if json.Valid(entry) {
		a.out.json(entry)
	} else {
		a.out.write(escape(string(entry), "\n") + "\n")
	}
	a.out.note("Merge this into %s.", host.File)
	if remote || a.server.givenToken() != "" {
		a.out.note("The entry holds no token. " +
			"Run `tabwire login` for that server, or have the host set TABWIRE_CONTROL_TOKEN.")
	}
	return nil
}

// asArguments returns the flags that name the same server to a process with another environment and working
// folder. remote reports whether that server is on another machine.
func (f *serverFlags) asArguments() (args []string, remote bool, err error) {
	if err := f.checkTransport(); err != nil {
		return nil, false, err
	}
	address, err := f.address()
	if err != nil {
		return nil, false, err
	}
	if address != "" {
		api, err := apiclient.New(apiclient.Config{URL: address}) // It refuses an address that may hold a secret.
		if err != nil {
			return nil, false, err
		}
		args = []string{"--url", api.URL()}
		remote = !api.Local()
	}
	named := f.folders()
	for _, folder := range []struct{ flag, path string }{{"--data-dir", named.data}, {"--cache-dir", named.cache}} {
		if folder.path == "" {
			continue
		}
		absolute, err := filepath.Abs(folder.path)
		if err != nil {
			return nil, false, err
		}
		args = append(args, folder.flag, absolute)
	}
	if f.insecure {
		args = append(args, "--insecure")
	}
	return args, remote, nil
}
