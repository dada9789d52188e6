package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tabwire/tabwire/local/testenv"
	"github.com/tabwire/tabwire/test/internal/lambdadouble"
)

// Server is a running Tabwire.
type Server struct {
	Target Target
	URL    string
	Port   int
	// Token is the control token at the last start.
	Token string
	// DemoURL is the one-time link that the server printed.
	DemoURL string
	// Home is the user's home. It also holds the temp folder.
	Home    string
	DataDir string
	// DatabaseURL is "" with a private Postgres.
	DatabaseURL string
	// Stack is nil for a runner, which alone has a process to signal or restart.
	Stack *lambdadouble.Stack
	// ExpectErrors is for a test that breaks the server, which may then log at the level ERROR.
	ExpectErrors bool
	// Replies holds what its clients are answered to the OpenAPI description.
	Replies *Replies

	t       testing.TB
	options Options
	process *exec.Cmd
	exited  chan struct{}
	output  *output
}

// Options changes how a server starts.
type Options struct {
	// Env is settings, as NAME=value.
	Env []string
	// Program is an installed CLI, to run in place of both the runner and the CLI that the rig builds.
	Program string
	// Args is flags of the runner.
	Args []string
	// DatabaseURL replaces the fresh database.
	DatabaseURL string
	// Private has the runner start its own Postgres.
	Private bool
	// Timeouts replaces the time limits of Lambda functions, by name.
	Timeouts map[string]time.Duration
	// Bootstrap replaces the programs of Lambda functions, by name.
	Bootstrap func(name string) string
}

// masterKey is shared, so that any two servers can use one database.
const masterKey = "dGFid2lyZS10ZXN0LWtleS10YWJ3aXJlLXRlc3QtMzI="

// Start starts the [Target] with some settings, for a test that holds for every
// kind of deployment. One that needs a runner (WebSocket, flags, signals,
// token files, hang-ups being noticed) calls [Runner].
func Start(t testing.TB, env ...string) *Server {
	t.Helper()
	return StartWith(t, Options{Env: env})
}

// StartWith is [Start] with a database of the test's choosing.
func StartWith(t testing.TB, options Options) *Server {
	t.Helper()
	if target != TargetRunner {
		return startLambda(t, options, target)
	}
	return Runner(t, options)
}

// Runner starts a runner, and stops it after the test.
func Runner(t testing.TB, options Options) *Server {
	t.Helper()
	s := NewRunner(t, options)
	s.Restart()
	return s
}

// NewRunner prepares a runner without starting it.
func NewRunner(t testing.TB, options Options) *Server {
	t.Helper()
	FirstPassOnly(t)
	return newRunner(t, options)
}

func newRunner(t testing.TB, options Options) *Server {
	t.Helper()
	s := &Server{Target: TargetRunner, t: t, options: options, Port: FreePort(t), Home: t.TempDir(), DatabaseURL: options.DatabaseURL, output: &output{}}
	s.DataDir, s.Replies = filepath.Join(s.Home, "data"), watchReplies(t)
	if options.Private {
		testenv.NeedPostgres(t)
		s.DataDir = testenv.DataDir(t)
	} else if s.DatabaseURL == "" {
		s.DatabaseURL = testenv.Database(t)
	}
	t.Cleanup(s.finish)
	return s
}

// Another starts a runner on the same database, with the same settings and more.
func (s *Server) Another(env ...string) *Server {
	s.t.Helper()
	other := newRunner(s.t, Options{DatabaseURL: s.DatabaseURL, Env: slices.Concat(s.options.Env, env)})
	other.Restart()
	return other
}

// Env is the environment of the server's user, with no Tabwire settings.
func (s *Server) Env() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.Home, "TMPDIR=" + s.Home, "XDG_DATA_HOME=" + filepath.Join(s.Home, "share"),
		"GORACE=atexit_sleep_ms=0"}
}

// Command is the server's command line, for a test that expects it to refuse to start.
func (s *Server) Command() *exec.Cmd {
	s.t.Helper()
	command := exec.Command(s.program("local"), s.options.Args...)
	command.Dir = s.Home
	command.Env = append(s.Env(), "TABWIRE_PORT="+strconv.Itoa(s.Port), "TABWIRE_DATA_DIR="+s.DataDir,
		"TABWIRE_POSTGRES_DOWNLOAD=false", "TABWIRE_POSTGRES_BIN="+os.Getenv("TABWIRE_POSTGRES_BIN"))
	if s.DatabaseURL != "" {
		command.Env = append(command.Env, "TABWIRE_DATABASE_URL="+s.DatabaseURL, "TABWIRE_MASTER_KEY="+masterKey)
	}
	command.Env = append(command.Env, s.options.Env...)
	return command
}

var welcome = regexp.MustCompile(`(?s)running at (\S+).*Demo page +(\S+).*Ctrl-C stops it`)

// Restart starts a server that is not running, on the same port and data.
func (s *Server) Restart() {
	s.t.Helper()
	s.Launch()
	s.AwaitStart()
}

// Launch is the first half of [Server.Restart].
func (s *Server) Launch() {
	s.t.Helper()
	process, exited := s.Command(), make(chan struct{})
	s.output.mark()
	process.Stdout, process.Stderr = s.output, s.output
	if err := process.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.process, s.exited = process, exited
	go func() {
		_ = process.Wait()
		close(exited)
	}()
}

// AwaitStart is the second half of [Server.Restart].
func (s *Server) AwaitStart() {
	s.t.Helper()
	Eventually(s.t, "the server to start", func() bool {
		select {
		case <-s.exited:
			s.t.Fatalf("the server exited:\n%s", s.Output())
		default:
		}
		match := welcome.FindStringSubmatch(s.output.sinceMark())
		if match != nil {
			s.URL, s.DemoURL = match[1], match[2]
		}
		return match != nil
	})
	var file struct{ Token string }
	content, err := os.ReadFile(filepath.Join(s.DataDir, "control-token.json"))
	if err == nil {
		err = json.Unmarshal(content, &file)
	}
	if err != nil {
		s.t.Fatal(err)
	}
	s.Token = file.Token
}

// Output is all that the server has printed.
func (s *Server) Output() string { return s.output.String() }

// PID is the server's process id.
func (s *Server) PID() int { return s.process.Process.Pid }

// Signal sends a signal and does not wait.
func (s *Server) Signal(signal os.Signal) { _ = s.process.Process.Signal(signal) }

// AwaitExit returns the server's exit code.
func (s *Server) AwaitExit() int {
	s.t.Helper()
	Receive(s.t, "the server to exit", s.exited)
	return s.process.ProcessState.ExitCode()
}

// Kill is kill -9.
func (s *Server) Kill() {
	s.t.Helper()
	s.Signal(os.Kill)
	s.AwaitExit()
}

// Stop is Ctrl-C.
func (s *Server) Stop() {
	s.t.Helper()
	s.Signal(os.Interrupt)
	if code := s.AwaitExit(); code != 0 {
		s.t.Errorf("the server exited with %d", code)
	}
}

// Sweep returns once a sweep has run. A runner starts with one.
func (s *Server) Sweep() {
	s.t.Helper()
	if s.Stack != nil {
		if _, err := s.Stack.Invoke("sweep", lambdadouble.ScheduledEvent); err != nil {
			s.t.Fatal(err)
		}
		return
	}
	s.SQL(`INSERT INTO pairing_codes VALUES ('swept last', '', now())`)
	s.Another()
	Eventually(s.t, "the sweep", func() bool { return len(s.SQL(`SELECT 1 FROM pairing_codes WHERE hash = 'swept last'`)) == 0 })
}

func (s *Server) finish() {
	if s.process == nil {
		return
	}
	if s.options.Private { // Its Postgres must be gone before the folder is removed.
		s.Signal(os.Interrupt)
	} else {
		s.Signal(os.Kill)
	}
	s.AwaitExit()
	s.checkOutput(masterKey)
}

// checkOutput fails the test for what the server should never print.
func (s *Server) checkOutput(forbidden ...string) {
	if !s.ExpectErrors {
		forbidden = append(forbidden, "level=ERROR", `"level":"ERROR"`)
	}
	for _, never := range append(forbidden, "DATA RACE", "panic", s.Token) {
		if never != "" && strings.Contains(s.Output(), never) {
			s.t.Errorf("the server printed %q", never)
		}
	}
	if s.t.Failed() {
		s.t.Logf("output of the server on port %d:\n%s", s.Port, s.Output())
	}
}

// SQL runs a statement on the server's database, to stand in for the passing
// of time or to see what is stored. It returns the rows, as text.
func (s *Server) SQL(statement string, args ...any) []string {
	s.t.Helper()
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.DatabaseURL)
	if err != nil {
		s.t.Fatal(err)
	}
	defer func() { _ = conn.Close(ctx) }()
	rows, _ := conn.Query(ctx, statement, append([]any{pgx.QueryExecModeCacheDescribe}, args...)...) // No named statement, for PgBouncer.
	texts, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
		values, err := row.Values()
		return strings.TrimSpace(fmt.Sprintln(values...)), err
	})
	if err != nil {
		s.t.Fatalf("%s: %v", statement, err)
	}
	return texts
}
