//go:build unix

package deploy_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tabwire/tabwire/local/testenv"
	"github.com/tabwire/tabwire/test/rig"
)

// background starts a program and waits until it is ready. It returns a reader
// of its output, and a Ctrl-C that waits for it to exit.
func background(t *testing.T, c *exec.Cmd, ready func(output string) bool) (output func() string, interrupt func()) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	c.Stdout, c.Stderr, c.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	if err := c.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = c.Wait()
		close(exited)
	}()
	output = func() string { return read(t, log.Name()) }
	interrupt = sync.OnceFunc(func() {
		_ = syscall.Kill(-c.Process.Pid, syscall.SIGINT)
		rig.Receive(t, c.String()+" to exit", exited)
	})
	t.Cleanup(interrupt)
	rig.Eventually(t, c.String(), func() bool {
		select {
		case <-exited:
			t.Fatalf("%s exited:\n%s", c, output())
		default:
		}
		return ready(output())
	})
	return output, interrupt
}

func loopbackInterface(t *testing.T) string {
	t.Helper()
	all, err := net.Interfaces()
	i := slices.IndexFunc(all, func(each net.Interface) bool { return each.Flags&net.FlagLoopback != 0 })
	if i < 0 {
		t.Fatalf("no loopback interface: %v", err)
	}
	return all[i].Name
}

func TestMakeDB_long(t *testing.T) {
	t.Parallel()
	need(t, "make", "apt-get install make")
	testenv.NeedPostgres(t)
	dataDir, out := testenv.DataDir(t), t.TempDir()
	envFile := filepath.Join(out, "env.json")
	start := func() (settings map[string]string, interrupt func()) {
		// Loopback stands in for the containers' bridge.
		c := command("make", "db", "DATA_DIR="+dataDir, "SAM_LOCAL_DIR="+out, "BRIDGE="+loopbackInterface(t))
		c.Env = append(c.Env, "TABWIRE_POSTGRES_DOWNLOAD=false")
		output, interrupt := background(t, c, func(output string) bool {
			return strings.Contains(output, "Ctrl-C stops it")
		})
		var file struct{ Parameters map[string]string }
		if err := json.Unmarshal([]byte(read(t, envFile)), &file); err != nil {
			t.Fatal(err)
		}
		for name, value := range file.Parameters {
			if value != "" && strings.Contains(output(), value) {
				t.Errorf("it printed %s", name)
			}
		}
		if bucket, set := file.Parameters["TABWIRE_BACKUP_BUCKET"]; !set || bucket != "" {
			t.Error("the functions would get a bucket's name from SAM")
		}
		return file.Parameters, interrupt
	}
	// A runner stands in for SAM's containers.
	serve := func(settings map[string]string) *rig.Server {
		return rig.Runner(t, rig.Options{DatabaseURL: settings["TABWIRE_DATABASE_URL"], Env: []string{
			"TABWIRE_MASTER_KEY=" + settings["TABWIRE_MASTER_KEY"],
			"TABWIRE_CONTROL_TOKEN=" + settings["TABWIRE_CONTROL_TOKEN"],
		}})
	}

	settings, interrupt := start()
	if info, err := os.Stat(envFile); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file of secrets: %v, %v", info, err)
	}
	want := "Architecture: " + map[string]string{"amd64": "x86_64", "arm64": "arm64"}[runtime.GOARCH] + "\n"
	if got := read(t, filepath.Join(out, "parameters.yaml")); got != want {
		t.Errorf("the parameters are %q, want %q", got, want)
	}
	conn, err := pgx.Connect(t.Context(), settings["TABWIRE_DATABASE_URL"])
	if err != nil {
		t.Fatal(err)
	}
	var listensOn string
	err = conn.QueryRow(t.Context(), "SELECT current_setting('listen_addresses'), count(*) FROM commands").
		Scan(&listensOn, nil)
	if err := errors.Join(err, conn.Close(t.Context())); err != nil || listensOn != "127.0.0.1" {
		t.Fatalf("want a migrated database on loopback, got %q and %v", listensOn, err)
	}
	server := serve(settings)
	device, token := server.Device(), server.Token
	server.Stop()
	interrupt()
	if _, err := os.Stat(envFile); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the file of secrets outlived the database: %v", err)
	}

	settings, _ = start()
	server = serve(settings)
	if server.Token != token || token != strings.TrimSpace(read(t, filepath.Join(dataDir, "control-token"))) {
		t.Error("the control token is not the one in the data folder")
	}
	device.At(server.URL).Tab(rig.TabOptions{ID: "kept", Handle: rig.Echo})
	server.Admin().Command(rig.Object{"clientId": "kept", "action": "echo", "args": rig.Object{"n": "again"}}).
		Want(200, "again")
}

func TestSAMLooksWhereMakeWrites(t *testing.T) {
	t.Parallel()
	need(t, "make", "apt-get install make")
	const dir = ".aws-sam/local"
	for text, wants := range map[string][]string{
		read(t, root+"/samconfig.toml"): {
			`"` + dir + `/env.json"`, `"file://` + dir + `/parameters.yaml"`, `basedir = "` + dir + `"`,
		},
		read(t, root+"/.gitignore"): {"/.aws-sam/\n"},
		run(t, "make", "--dry-run", "db", "build-McpFunction", "ARTIFACTS_DIR=x"): {
			`-out "` + dir + `"`, dir + "/McpFunction/bootstrap",
		},
	} {
		for _, want := range wants {
			if !strings.Contains(text, want) {
				t.Errorf("no %s in:\n%s", want, text)
			}
		}
	}
}
