//go:build slow && linux

package lambda_test

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tabwire/tabwire/local/testenv"
	"github.com/tabwire/tabwire/test/rig"
)

const emulatorPackage = "github.com/aws/aws-lambda-runtime-interface-emulator/cmd/aws-lambda-rie" +
	"@v0.0.0-20261030222936-bef5c4ba774d"

func awaitListening(t *testing.T, what, address string) {
	t.Helper()
	rig.Eventually(t, what+" to listen", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
}

// The emulator shows that the programs suit AWS's own Runtime API, and not just our double.
// It holds a reply back and takes one invocation at a time, so it can show little more.
func TestLambdaUnderTheRuntimeInterfaceEmulator_long(t *testing.T) {
	t.Parallel()
	runner := rig.Runner(t, rig.Options{Env: []string{"TABWIRE_CONTROL_TOKEN=for-the-emulator"}})
	bin := t.TempDir()
	install := exec.Command("go", "install", emulatorPackage)
	install.Env = append(os.Environ(), "GOBIN="+bin)
	if out, err := install.CombinedOutput(); err != nil {
		testenv.Missing(t, "aws-lambda-rie", fmt.Sprintf("go install %s failed: %s", emulatorPackage, out))
	}
	// The tab connects only after the builds, which may take longer than a silent tab stays listed.
	admin, commands := rig.Binary(t, "functions/admin/lambda"), rig.Binary(t, "functions/commands/lambda")
	runner.Admin().Tab(rig.TabOptions{ID: "tab", WebSocket: true, Handle: rig.Echo})

	invoke := func(program, method, path string, body any) rig.Reply {
		address := fmt.Sprint("127.0.0.1:", rig.FreePort(t))
		emulator := exec.Command(filepath.Join(bin, "aws-lambda-rie"), "--runtime-interface-emulator-address", address,
			"--runtime-api-address", fmt.Sprint("127.0.0.1:", rig.FreePort(t)), program)
		emulator.Env = slices.Concat(runner.Command().Env, []string{
			"TABWIRE_PUBLIC_URL=https://tabs.example", "AWS_EC2_METADATA_DISABLED=true",
		})
		rig.Spawn(t, emulator)
		awaitListening(t, "the emulator", address)
		content, _ := json.Marshal(body)
		return runner.As(nil).At("http://"+address).Post("/2015-03-31/functions/function/invocations", rig.Object{
			"httpMethod": method, "path": path, "body": string(content),
			"requestContext": rig.Object{"domainName": "tabs.example"},
			"headers": rig.Headers{
				"Host": "tabs.example", "X-Control-Token": runner.Token, "Content-Type": "application/json",
			},
		}).Want(200)
	}

	buffered := invoke(admin, "GET", "/api/control/clients", nil)
	if buffered.Get("statusCode") != "200" || rig.Pick(buffered.Get("body"), "clients.0.clientId") != "tab" {
		t.Errorf("admin replied %s", buffered.Body)
	}
	streamed := invoke(commands, "POST", "/api/control/command", rig.CommandTo("tab", "args", rig.Object{"n": 7}))
	prelude, body, _ := strings.Cut(streamed.Body, strings.Repeat("\x00", 8))
	if rig.Pick(prelude, "statusCode") != "200" || rig.Pick(body, "data.n") != "7" {
		t.Errorf("commands replied %q", streamed.Body)
	}
}
