package node

import (
	"bufio"
	"encoding/json"
	"os/exec"
	"sync"
	"testing"

	"github.com/tabwire/tabwire/test/rig"
)

// Script is a running script that reads and prints lines of JSON.
type Script struct {
	rig.Events
	// Close ends the script's input, and waits for it to exit.
	Close func()

	input *json.Encoder
}

// Start runs a script from the package's testdata folder until the test ends.
func Start(t testing.TB, nodePath, name string) Script {
	t.Helper()
	process := exec.CommandContext(t.Context(), nodePath, "testdata/"+name)
	process.Stderr = t.Output()
	stdin, _ := process.StdinPipe()
	stdout, _ := process.StdoutPipe()
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	script := Script{Events: rig.NewEvents(t), input: json.NewEncoder(stdin)}
	script.Close = sync.OnceFunc(func() {
		_ = stdin.Close()
		_ = process.Wait()
	})
	t.Cleanup(script.Close)
	go func() {
		defer close(script.C)
		lines := bufio.NewScanner(stdout)
		lines.Buffer(nil, 1<<20)
		for lines.Scan() {
			script.C <- lines.Text()
		}
	}()
	return script
}

// Send writes one line to the script. If the script has died, the next read of an event fails the test.
func (s Script) Send(value rig.Object) { _ = s.input.Encode(value) }
