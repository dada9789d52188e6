package launch

import (
	"context"
	"fmt"
	"os"

	"github.com/tabwire/tabwire/local/internal/cli/apiclient"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/broker/launchfile"
)

// Exec replaces this process with the stdio server that the broker names for slug, and gives it its secret.
func Exec(ctx context.Context, slug string) (status int, err error) {
	keys, err := readKeys()
	if err != nil {
		return 0, err
	}
	secret, err := apiclient.StdioSecret(ctx, keys, slug)
	if err != nil {
		return 0, err
	}
	return replaceProcess(childCommand(secret.Command, secret.Args, secret.Env+"="+secret.Value))
}

func readKeys() (wire.LaunchKeys, error) {
	path, err := requiredVariable(wire.EnvLaunchKeys)
	if err != nil {
		return wire.LaunchKeys{}, err
	}
	return launchfile.ReadKeys(path)
}

func requiredVariable(name string) (string, error) {
	value := os.Getenv(name)
	if value == "" {
		return "", fmt.Errorf("%s is not set: this command is for the entries of a launch's .mcp.json", name)
	}
	return value, nil
}
