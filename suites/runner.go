package suites

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/providers"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/drive"
	"github.com/startline/startline/internal/judge"
	"github.com/startline/startline/internal/rundir"
	"github.com/startline/startline/reports"
	"github.com/startline/startline/results"
)

// Runner is one run: a cluster, the suites that run on it, and a folder for
// their evidence and reports.
type Runner struct {
	// Dir is the run's folder.
	Dir string

	settings Settings
	// running ends at an interrupt, at a crash, and when evidence cannot be written.
	running context.Context
	abort   context.CancelCauseFunc
	file    *os.File
	journal *evidence.Journal
	rig     *drive.Rig
	judge   judge.Judge
	ran     []Suite
}

// Prepare builds all that the suites need and that is not in the cache.
func Prepare(ctx context.Context, settings Settings, suites ...Suite) error {
	settings.Progress = cmp.Or(settings.Progress, io.Discard)
	settings.Cluster.Progress = settings.Progress
	if err := settings.Validate(suites); err != nil {
		return err
	}
	for _, suite := range suites {
		if suite.prepare != nil {
			if err := suite.prepare(ctx, settings); err != nil {
				return err
			}
		}
	}
	return nil
}

// Start starts the cluster of a run, which goes on until ctx ends or Finish is
// called. Finish must be called in any case.
func Start(ctx context.Context, settings Settings) (*Runner, error) {
	return start(ctx, settings, func(options cluster.Options) (cluster.Cluster, error) {
		return providers.Start(ctx, settings.Provider, options)
	})
}

func start(ctx context.Context, settings Settings, connect func(cluster.Options) (cluster.Cluster, error)) (*Runner, error) {
	began := evidence.Now()
	settings.Progress = cmp.Or(settings.Progress, io.Discard)
	settings.Seed = cmp.Or(settings.Seed, 1+mathrand.Uint64N(1e9))
	knownList, knownText, err := readKnown(settings.Known)
	if err != nil {
		return nil, err
	}
	dir, err := rundir.Make(settings.Out)
	if err != nil {
		return nil, err
	}
	options := settings.Cluster
	options.LogDir, options.Progress = filepath.Join(dir, "logs"), settings.Progress
	c, err := connect(options)
	if err != nil {
		// A folder with no log in it is of no use.
		_, _ = os.Remove(options.LogDir), os.Remove(dir)
		return nil, err
	}
	info := c.Info()
	fmt.Fprintf(settings.Progress, "%s cluster ready in %.1f s: %d × kubelet %s\n",
		info.Provider, evidence.Now().Since(began), len(info.Nodes), cmp.Or(info.Components["kubelet"].Version, "(simulated)"))

	r := &Runner{Dir: dir, settings: settings}
	r.judge = judge.Judge{Standard: r.standard, Known: knownList, Strict: settings.Strict}
	if r.file, err = os.OpenFile(filepath.Join(dir, evidence.FileName), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	r.running, r.abort = context.WithCancelCause(ctx)
	r.journal = evidence.NewJournal(r.file, r.abort)
	r.journal.Append(evidence.Record{At: began, Header: &evidence.Header{
		Format: evidence.FormatVersion, Startline: rundir.Version(), Profile: string(settings.Profile), Seed: settings.Seed,
		Command: settings.command(), Strict: settings.Strict, Machine: rundir.Machine(), Known: knownText,
		PriorityOrder: settings.PriorityOrder,
	}})
	r.rig, err = drive.NewRig(r.running, c, drive.Options{
		Journal: r.journal, RunID: strings.ToLower(rand.Text()[:6]), Seed: settings.Seed, Progress: settings.Progress, Abort: r.abort,
	})
	if err != nil {
		return nil, errors.Join(err, c.Close(), r.file.Close(), os.Remove(r.file.Name()))
	}
	return r, nil
}

func (r *Runner) standard(recorded *evidence.Suite) judge.Standard {
	for _, suite := range r.ran {
		if suite.Name == recorded.Name {
			return suite.standard()
		}
	}
	return standardOf(recorded)
}

// Run runs a suite and returns its verdicts. An error says that the suite did
// not reach its end; the verdicts then cover what it did.
func (r *Runner) Run(suite Suite) ([]results.Check, error) {
	session, err := r.begin(suite)
	if err != nil {
		return nil, err
	}
	return r.end(session, r.guard(func() error { return suite.run(r.running, session, r.settings) }))
}

func (r *Runner) begin(suite Suite) (*drive.Session, error) {
	if err := context.Cause(r.running); err != nil {
		return nil, err
	}
	r.ran = append(r.ran, suite)
	looks := drive.Closely
	if suite.asMeasured {
		looks = drive.Loosely
	}
	session, err := r.rig.Begin(r.running, suite.start(), looks)
	if err != nil {
		// What the last suite left would disturb every later one.
		r.abort(err)
	}
	return session, err
}

// guard turns a panic into the end of the run, so that the clean-up and the
// reports still happen.
func (r *Runner) guard(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			fmt.Fprintf(r.settings.Progress, "panic: %v\n%s", value, debug.Stack())
			r.abort(fmt.Errorf("panic: %v", value))
		}
		err = cmp.Or(context.Cause(r.running), err)
	}()
	return work()
}

func (r *Runner) end(session *drive.Session, err error) ([]results.Check, error) {
	session.End(err)
	if _, skipped := errors.AsType[drive.Skip](err); skipped {
		err = nil
	}
	var judged results.Result
	session.View(func(suite *evidence.Suite) {
		judged.Checks, judged.Seconds = r.judge.Checks(suite), suite.Last.Since(suite.First)
	})
	outcome := judged.Tally()
	if err != nil {
		outcome += ", stopped: " + err.Error()
	}
	session.Logf("%s (%.1f s)", outcome, judged.Seconds)
	return judged.Checks, err
}

// Finish cleans up, judges the whole run and writes its reports. It returns the
// result even with an error.
func (r *Runner) Finish() (*results.Result, error) {
	stopped := context.Cause(r.running)
	if stopped != nil {
		fmt.Fprintf(r.settings.Progress, "stopping: %v\n", stopped)
	}
	cleanUp := errors.Join(r.rig.Close(), r.rig.Cluster.Close())
	var end evidence.End
	if err := errors.Join(stopped, cleanUp); err != nil {
		end.Error = err.Error()
	}
	r.journal.Append(evidence.Record{End: &end})
	var lost error
	if stopped == nil {
		lost = context.Cause(r.running)
	}
	r.abort(errors.New("the run has finished"))
	result := r.result()
	return result, errors.Join(cleanUp, lost, r.file.Close(), reports.Write(r.Dir, result))
}

func (r *Runner) result() (result *results.Result) {
	r.journal.View(func(run *evidence.Run) { result = r.judge.Run(run) })
	return result
}
