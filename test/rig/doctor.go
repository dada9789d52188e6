package rig

import (
	"encoding/json"
	"strings"
	"testing"
)

// Checkup is the report of `tabwire doctor`. Each check that a test looks at is taken out of it.
type Checkup struct {
	t      testing.TB
	report string
	left   map[string]check
}

type check struct{ Name, Status, Detail, Cure string }

// Doctor runs `tabwire doctor`.
func (s *Server) Doctor(args ...string) Checkup {
	s.t.Helper()
	return CheckupOf(s.t, s.CLI(append([]string{"doctor", "--json"}, args...)...))
}

// CheckupOf reads a report, and checks what holds for all: each failure comes with advice, and sets the exit status.
func CheckupOf(t testing.TB, run Run) Checkup {
	t.Helper()
	var report struct {
		OK     bool
		Checks []check
	}
	if err := json.Unmarshal([]byte(run.Stdout), &report); err != nil {
		t.Fatalf("%v: %+v", err, run)
	}
	c, failed := Checkup{t, run.Stdout, map[string]check{}}, false
	for _, found := range report.Checks {
		c.left[found.Name], failed = found, failed || found.Status == "failed"
		if found.Cure == "" && (found.Status == "failed" || found.Status == "warning") {
			t.Errorf("%s comes with no advice: %s", found.Name, run.Stdout)
		}
	}
	if report.OK == failed || (run.Code != 0) != failed {
		t.Errorf("exit status %d for %s", run.Code, run.Stdout)
	}
	return c
}

// Want stops the test unless a check has the status, and each text in its detail or advice.
func (c Checkup) Want(name, status string, texts ...string) Checkup {
	c.t.Helper()
	found := c.left[name]
	delete(c.left, name)
	if found.Status != status {
		c.t.Fatalf("%s is not %s: %s", name, status, c.report)
	}
	for _, text := range texts {
		if !strings.Contains(found.Detail+found.Cure, text) {
			c.t.Fatalf("%s lacks %q: %s", name, text, c.report)
		}
	}
	return c
}

// RestAre is [Checkup.Want] for every check that is left.
func (c Checkup) RestAre(status string, texts ...string) {
	c.t.Helper()
	for name := range c.left {
		c.Want(name, status, texts...)
	}
}

// NoOtherFailed stops the test if a check that is left has failed.
func (c Checkup) NoOtherFailed() {
	c.t.Helper()
	for name, found := range c.left {
		if found.Status == "failed" {
			c.t.Fatalf("%s failed too: %s", name, c.report)
		}
	}
}
