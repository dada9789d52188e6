package postgres

// This file compiles but has not been run.

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// account is always nil on Windows: PostgreSQL runs as the current user.
type account struct{}

func accountFor(string) (*account, error) {
	if windows.GetCurrentProcessToken().IsElevated() {
		return nil, errors.New(
			"PostgreSQL refuses to run as an administrator: use an ordinary terminal, or pass --database-url")
	}
	return nil, nil
}

// apply gives the program a console of its own, out of reach of Ctrl-C.
func (*account) apply(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{
		CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW,
	}
}

func (*account) chown(string) error { return nil }

func (*account) reachablePath(dir string) (string, error) { return dir, nil }

// serverLock holds nothing: Windows ends an earlier server together with its
// runner, and PostgreSQL recognises a stale postmaster.pid there by itself.
type serverLock struct{}

func (*cluster) lockServer(context.Context) (*serverLock, error) { return &serverLock{}, nil }

func (*serverLock) Close() error { return nil }

// startTiedToRunner starts cmd in a job object, whose processes Windows kills when the runner exits. Call
// release once cmd has exited.
func startTiedToRunner(cmd *exec.Cmd, _ string, _ *serverLock) (release func(), err error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	release = func() { _ = windows.CloseHandle(job) }

	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		release()
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		release()
		return nil, err
	}

	var assignErr error
	err = cmd.Process.WithHandle(func(handle uintptr) {
		assignErr = windows.AssignProcessToJobObject(job, windows.Handle(handle))
	})
	if err := errors.Join(err, assignErr); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		release()
		return nil, err
	}
	return release, nil
}

// interrupt uses pg_ctl, because PostgreSQL emulates signals on Windows. It kills a program that does not
// listen for those signals.
func (p *process) interrupt() {
	pgCtl := filepath.Join(filepath.Dir(p.cmd.Path), "pg_ctl")
	cmd := command(context.Background(), nil, pgCtl, "kill", "INT", strconv.Itoa(p.cmd.Process.Pid))
	if err := cmd.Run(); err != nil {
		_ = p.cmd.Process.Kill()
	}
}
