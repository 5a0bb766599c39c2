//go:build linux

package local

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/startline/startline/cluster/local/internal/sandbox"
)

// supervisor starts a cluster's processes, keeps their logs, and notices when
// one ends unasked.
type supervisor struct {
	logDir  string
	crashed chan error
	closing atomic.Bool
	// broken ends at the first crash, and has it as its cause.
	broken     context.Context
	markBroken context.CancelCauseFunc

	mu   sync.Mutex
	logs map[string]*os.File
}

func newSupervisor(logDir string) *supervisor {
	s := &supervisor{logDir: logDir, crashed: make(chan error, 16), logs: map[string]*os.File{}}
	s.broken, s.markBroken = context.WithCancelCause(context.Background())
	return s
}

// log returns NAME.log, which a restarted process continues. With no log
// folder it is in the sandbox, where it can still explain a crash.
func (s *supervisor) log(box *sandbox.Sandbox, name string) (log *os.File, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if log, ok := s.logs[name]; ok {
		return log, nil
	}
	open := func(dir string) error {
		log, err = os.OpenFile(filepath.Join(dir, name+".log"), os.O_RDWR|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o644)
		return err
	}
	if s.logDir != "" {
		err = open(s.logDir)
	} else {
		err = box.Enter(func() error { return open(sandbox.ScratchDir) })
	}
	if err == nil {
		s.logs[name] = log
	}
	return log, err
}

func (s *supervisor) closeLogs() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, log := range s.logs {
		log.Close()
	}
}

// start starts a component, whose unasked end is the cluster's crash.
func (s *supervisor) start(box *sandbox.Sandbox, name string, cmd *exec.Cmd) (*process, error) {
	return s.startReporting(box, name, cmd, func(err error) {
		s.markBroken(err)
		select {
		case s.crashed <- err:
		default:
		}
	})
}

func (s *supervisor) startReporting(box *sandbox.Sandbox, name string, cmd *exec.Cmd, report func(error)) (*process, error) {
	log, err := s.log(box, name)
	if err != nil {
		return nil, err
	}
	cmd.Stdout, cmd.Stderr = log, log
	logStart := contents(log, 0).Size()
	if err := box.Start(cmd); err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	p := &process{Process: cmd.Process, gone: make(chan struct{})}
	go func() {
		defer close(p.gone)
		_ = cmd.Wait()
		if !p.stopping.Load() && !s.closing.Load() {
			report(fmt.Errorf("%s ended (%s):%s", name, cmd.ProcessState, lastWords(contents(log, logStart))))
		}
	}()
	return p, nil
}

// await polls until check passes. It gives up, saying what it was waiting for
// and why, when ctx ends or a component crashes.
func (s *supervisor) await(ctx context.Context, what string, check func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.broken, func() { cancel(context.Cause(s.broken)) })()
	var last error
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		if ctx.Err() == nil {
			last = err
		}
		select {
		case <-time.After(10 * time.Millisecond):
		case <-ctx.Done():
			if s.broken.Err() != nil {
				return context.Cause(s.broken)
			}
			if last != nil {
				what += " (" + last.Error() + ")"
			}
			return fmt.Errorf("waiting for %s: %w", what, context.Cause(ctx))
		}
	}
}

// process is a running program.
type process struct {
	*os.Process
	stopping atomic.Bool
	gone     chan struct{}
}

// stop signals the process and waits until it is gone.
func (p *process) stop(ctx context.Context, signal syscall.Signal) error {
	p.stopping.Store(true)
	_ = p.Signal(signal) // it fails only if the process has ended
	select {
	case <-p.gone:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *process) running() bool {
	select {
	case <-p.gone:
		return false
	default:
		return true
	}
}

// contents reads a log from an offset to its present end.
func contents(log *os.File, from int64) *io.SectionReader {
	end, _ := log.Seek(0, io.SeekEnd) // writers append, whatever the position
	from = min(from, end)
	return io.NewSectionReader(log, from, end-from)
}

var goPanic = regexp.MustCompile(`(?m)^(panic|fatal error): .*`)

// lastWords says why a process ended: by its panic, else by its last lines.
func lastWords(log io.Reader) string {
	const maxLines, maxLineLength = 5, 1000
	text, _ := io.ReadAll(log)
	if line := goPanic.Find(text); line != nil {
		text = line
	}
	lines := bytes.Split(bytes.TrimSpace(text), []byte("\n"))
	var words string
	for _, line := range lines[max(0, len(lines)-maxLines):] {
		words += fmt.Sprintf("\n    %.*s", maxLineLength, line)
	}
	return words
}
