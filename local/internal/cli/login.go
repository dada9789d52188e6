package cli

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tabwire/tabwire/local/internal/cli/login"
)

// loginFolder returns "" if the user has no home folder. A token can still be given then.
func loginFolder() string {
	config, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(config, "tabwire", "logins")
}

func (a *app) loginCommand() *cobra.Command {
	var scopes []string
	var noBrowser bool
	cmd := &cobra.Command{
		Use:   "login",
		Short: "Log in to a server through a browser, instead of giving a token",
		Args:  takes(0, 0),
	}
	cmd.RunE = a.connected(func(ctx context.Context, _ []string) error {
		scopes = strings.Fields(strings.Join(scopes, " "))
		// An unset shell variable must not ask for every scope.
		if cmd.Flags().Changed("scope") && len(scopes) == 0 {
			return usageError(cmd, errors.New("--scope is empty"))
		}
		return a.login(ctx, scopes, !noBrowser)
	})
	cmd.Flags().StringSliceVar(&scopes, "scope", nil,
		"the scopes to ask for, such as tabs:read,tabs:call (default: all)")
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the address of the login page")
	return cmd
}

func (a *app) login(ctx context.Context, scopes []string, browse bool) error {
	granted, err := a.api.Account().Login(ctx, scopes, func(address string) {
		a.out.note("Log in at this address, in a browser on this machine:")
		a.out.note("%s", address)
		if browse {
			openBrowser(address)
		}
	})
	if err != nil {
		return a.api.LoginError(err)
	}
	a.out.either(struct {
		URL    string   `json:"url"`
		Scopes []string `json:"scopes"`
	}{a.api.URL(), granted}, func() {
		a.out.line("Logged in to %s with %s.", a.api.URL(), strings.Join(granted, ", "))
	})
	if a.server.givenToken() != "" {
		a.out.note(
			"A token in --token, TABWIRE_CONTROL_TOKEN or SHADOWCLAW_CONTROL_TOKEN is used instead of the login.")
	}
	return nil
}

// openBrowser ignores a failure, since the address has been printed.
func openBrowser(address string) {
	opener := exec.Command("xdg-open", address)
	switch runtime.GOOS {
	case "darwin":
		opener = exec.Command("open", address)
	case "windows":
		opener = exec.Command("rundll32", "url.dll,FileProtocolHandler", address)
	}
	go func() { _ = opener.Run() }()
}

func (a *app) logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "logout",
		Short: "Revoke the login to a server, and forget it",
		Args:  takes(0, 0),
		RunE:  a.connected(a.logout),
	}
}

func (a *app) logout(ctx context.Context, _ []string) error {
	err := a.api.Account().Logout(ctx)
	if err != nil && !errors.Is(err, login.ErrNone) {
		return advise(a.api.LoginError(err),
			"The login is kept. Try again, or delete %s to forget it without revoking it.", a.api.Account().Path())
	}
	revoked := err == nil
	a.out.either(struct {
		URL     string `json:"url"`
		Revoked bool   `json:"revoked"`
	}{a.api.URL(), revoked}, func() {
		if revoked {
			a.out.line("Logged out of %s.", a.api.URL())
		} else {
			a.out.line("Not logged in to %s.", a.api.URL())
		}
	})
	return nil
}
