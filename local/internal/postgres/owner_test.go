//go:build unix

package postgres_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/tabwire/tabwire/local/internal/postgres"
	"github.com/tabwire/tabwire/local/testenv"
)

// ownerVariable turns the test binary into a runner for the folder it names.
const ownerVariable = "TABWIRE_TEST_OWNER"

func TestMain(m *testing.M) {
	dir := os.Getenv(ownerVariable)
	if dir == "" {
		os.Exit(m.Run())
	}
	if err := own(dir); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// own prints the server's URL, then a line for each Ctrl-C, until its input ends.
func own(dir string) error {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	server, err := postgres.Start(context.Background(), options(dir))
	if err != nil {
		return err
	}
	fmt.Println(server.URL())
	go func() {
		for range interrupts {
			fmt.Println("draining")
		}
	}()
	_, _ = io.Copy(io.Discard, os.Stdin)
	return server.Stop()
}

// owner is a child process that runs [own] and leads a process group.
type owner struct {
	*exec.Cmd
	input  io.Closer
	output *bufio.Scanner
}

const nobody = 65534

// startOwner runs the owner as the current user, or as nobody if ordinary is set
// and we are root.
func startOwner(t *testing.T, dir string, ordinary bool) *owner {
	t.Helper()
	program, err := os.Executable()
	must(t, err)
	attributes := &syscall.SysProcAttr{Setpgid: true}
	if ordinary && os.Geteuid() == 0 {
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		must(t, os.Chown(dir, nobody, nobody))
		// The build folder is closed to others. Were we to write the copy, a
		// parallel test's fork could hold it open and make it "text file busy".
		reachable := filepath.Join(testenv.DataDir(t), "owner")
		must(t, exec.Command("install", "-m", "755", program, reachable).Run())
		program = reachable
	}
	cmd := exec.Command(program)
	cmd.Env = append(os.Environ(), ownerVariable+"="+dir)
	cmd.SysProcAttr, cmd.Stderr = attributes, t.Output()
	input, err := cmd.StdinPipe()
	must(t, err)
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = input.Close()
		_ = cmd.Wait() // Many tests kill it.
	})
	return &owner{cmd, input, bufio.NewScanner(output)}
}

func (o *owner) line(t *testing.T) string {
	t.Helper()
	if !o.output.Scan() {
		t.Fatalf("the owner ended: %v", o.Wait())
	}
	return o.output.Text()
}

func (o *owner) signalGroup(t *testing.T, sig syscall.Signal) {
	t.Helper()
	must(t, syscall.Kill(-o.Process.Pid, sig))
}

// killWatcher kills the leader of the server's process group.
func killWatcher(t *testing.T, dir string) {
	t.Helper()
	watcher, err := syscall.Getpgid(serverPID(t, dir))
	must(t, err)
	must(t, syscall.Kill(watcher, syscall.SIGKILL))
}

func TestKilledOwner(t *testing.T) {
	for name, ordinary := range map[string]bool{"current user": false, "ordinary user": true} {
		t.Run(name, func(t *testing.T) {
			if ordinary && os.Geteuid() != 0 {
				t.Skip("the current user is an ordinary one")
			}
			dir := setup(t).DataDir
			o := startOwner(t, dir, ordinary)
			writeNote(t, o.line(t))
			replace := func(after string) {
				t.Helper()
				t.Log("starting after", after)
				o = startOwner(t, dir, ordinary)
				checkNote(t, o.line(t))
			}

			must(t, o.Process.Kill())
			replace("kill -9, at once")

			o.signalGroup(t, syscall.SIGKILL)
			await(t, "the server has shut down", func() bool { return !exists(pidPath(dir)) })
			replace("kill -9 of the group")

			killWatcher(t, dir)
			must(t, o.Process.Kill())
			replace("the server was left running")

			// As after a power cut: all are gone, and postmaster.pid remains.
			o.signalGroup(t, syscall.SIGSTOP)
			must(t, syscall.Kill(serverPID(t, dir), syscall.SIGKILL))
			must(t, o.Process.Kill())
			replace("the server was killed too")
		})
	}
}

func TestOwnerKilledDuringInitdb_long(t *testing.T) {
	opts := setup(t)
	o := startOwner(t, opts.DataDir, false)
	awaitInitdb(t, opts.DataDir)
	o.signalGroup(t, syscall.SIGKILL)

	server := start(t, opts)
	writeNote(t, server.URL())
	checkNote(t, server.URL())
	if exists(filepath.Join(opts.DataDir, "postgres.init")) {
		t.Error("the draft was left behind")
	}
}

func TestReusedProcessIDIsLeftAlone_long(t *testing.T) {
	opts := setup(t)
	server := start(t, opts)
	writeNote(t, server.URL())
	oldPID, oldFile := serverPID(t, opts.DataDir), read(t, pidPath(opts.DataDir))
	must(t, server.Stop())

	// A process of PostgreSQL's user, which PostgreSQL would take for a server.
	info, err := os.Stat(filepath.Join(opts.DataDir, "postgres"))
	must(t, err)
	user := info.Sys().(*syscall.Stat_t)
	bystander := exec.Command("cat")
	if os.Geteuid() == 0 {
		bystander.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user.Uid, Gid: user.Gid}}
	}
	input, err := bystander.StdinPipe()
	must(t, err)
	must(t, bystander.Start())
	defer input.Close()

	pid := strconv.Itoa(bystander.Process.Pid)
	must(t, os.WriteFile(pidPath(opts.DataDir), []byte(strings.Replace(oldFile, strconv.Itoa(oldPID), pid, 1)), 0o600))
	must(t, os.Chown(pidPath(opts.DataDir), int(user.Uid), int(user.Gid)))
	// Not a server of ours, so it may be one that somebody started by hand.
	refused(t, opts, "postmaster.pid", pid)

	// Our own last server's id, now in other hands.
	must(t, os.WriteFile(filepath.Join(opts.DataDir, "postgres.server.lock"), []byte(pid), 0o600))
	checkNote(t, start(t, opts).URL())

	must(t, input.Close())
	if err := bystander.Wait(); err != nil {
		t.Errorf("the bystander was disturbed: %v", err)
	}
}

func TestServerIsApartFromItsOwner(t *testing.T) {
	dir := setup(t).DataDir
	o := startOwner(t, dir, false)
	url := o.line(t)
	pid := serverPID(t, dir)

	if runtime.GOOS == "linux" {
		env := query(t, url, "SELECT encode(pg_read_binary_file('/proc/self/environ'), 'escape')")
		if strings.Contains(env, "TABWIRE_") {
			t.Error("our settings are in the server's environment")
		}
	}

	o.signalGroup(t, syscall.SIGINT)
	o.line(t) // It is draining.
	writeNote(t, url)
	if got := serverPID(t, dir); got != pid {
		t.Errorf("Ctrl-C replaced server %d by %d", pid, got)
	}

	must(t, o.input.Close())
	must(t, o.Wait())
	if exists(pidPath(dir)) {
		t.Error("the server did not shut down cleanly")
	}
}
