package suites

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/startline/startline/internal/compare"
	"github.com/startline/startline/internal/drive"
	"github.com/startline/startline/internal/observe"
	"github.com/startline/startline/internal/rundir"
	"github.com/startline/startline/results"
)

// roundsSuffix tells a suite's rounds from its conformance run in the same evidence.
const roundsSuffix = "-rounds"

// Duel is a live comparison of two builds.
type Duel struct {
	Base, Head Settings
	Suites     []Suite
	// Pairs is the number of pairs of rounds.
	Pairs int
	// Extensions is how often half as many pairs again may be added, while Settled
	// reports false of the runs so far.
	Extensions int
	Settled    func(base, head *results.Result) bool
	// Out gets a folder for each side's run.
	Out string
}

// Run starts a cluster for each side and runs each suite's rounds on them in
// turn, so that both meet the same machine. Then each side runs the suites once
// for their checks. It returns the folder and the results, even with an error,
// once both clusters have started.
func (d Duel) Run(ctx context.Context) (dir string, base, head *results.Result, err error) {
	if d.Pairs < compare.MinPairs {
		return "", nil, nil, fmt.Errorf("--pairs is %d: a verdict needs at least %d", d.Pairs, compare.MinPairs)
	}
	if err := errors.Join(Prepare(ctx, d.Base, d.Suites...), Prepare(ctx, d.Head, d.Suites...)); err != nil {
		return "", nil, nil, err
	}
	if dir, err = rundir.Make(d.Out); err != nil {
		return "", nil, nil, err
	}
	seed := cmp.Or(d.Base.Seed, 1+rand.Uint64N(1e9))
	var sides []*Runner
	for i, settings := range []Settings{d.Base, d.Head} {
		name := []string{"base", "head"}[i]
		settings.Out, settings.Seed = filepath.Join(dir, name), seed
		settings.Progress = prefixed{name + ": ", cmp.Or(settings.Progress, io.Discard)}
		side, err := Start(ctx, settings)
		if err != nil {
			for _, started := range sides {
				started.abort(err)
				_, _ = started.Finish()
			}
			return "", nil, nil, fmt.Errorf("%s: %w", name, err)
		}
		sides = append(sides, side)
	}

	order := rand.New(rand.NewPCG(seed, 0))
	for _, suite := range d.Suites {
		if suite.rounds != nil {
			d.alternate(sides, suite, order)
		}
	}
	var finished []*results.Result
	for _, side := range sides {
		for _, suite := range d.Suites {
			if !suite.roundsSuffice {
				_, _ = side.Run(suite) // The result says why a suite stopped.
			}
		}
		// The base's cluster is gone before the head's checks run.
		result, finishErr := side.Finish()
		finished, err = append(finished, result), errors.Join(err, finishErr)
	}
	return dir, finished[0], finished[1], err
}

// alternate runs a warm-up and then the pairs of rounds, each pair in random order.
func (d Duel) alternate(sides []*Runner, suite Suite, order *rand.Rand) {
	if !suite.roundsSuffice {
		suite.Name += roundsSuffix
	}
	var contenders []*contender
	var err error
	for _, side := range sides {
		c := &contender{Runner: side}
		if c.session, err = side.begin(suite); err != nil {
			break
		}
		contenders = append(contenders, c)
		if err = side.guard(func() (err error) {
			c.round, err = suite.rounds(side.running, c.session, side.settings)
			return err
		}); err != nil {
			break
		}
	}
	pairs, extensions := d.Pairs, d.Extensions
	for pair := 0; pair <= pairs && err == nil; pair++ {
		if order.IntN(2) == 0 {
			slices.Reverse(contenders)
		}
		fmt.Fprintf(cmp.Or(d.Base.Progress, io.Discard), "%s: pair %d of %d\n", suite.Name, pair, pairs)
		if suite.stagger == nil {
			err = inTurn(contenders, pair == 0)
		} else {
			err = together(contenders, pair == 0, suite.stagger(d.Base))
		}
		if pair == pairs && extensions > 0 && err == nil && !d.Settled(sides[0].result(), sides[1].result()) {
			pairs, extensions = pairs+d.Pairs/2, extensions-1
		}
	}
	for _, c := range contenders {
		_, _ = c.end(c.session, err)
	}
}

// contender is one side of a comparison, in one suite.
type contender struct {
	*Runner
	session *drive.Session
	round   drive.Round
}

func (c *contender) play(warmUp bool) error {
	return c.guard(func() error { return c.round(c.running, warmUp) })
}

func (c *contender) drain() error {
	return c.guard(func() error { return c.session.Drain(c.running) })
}

// inTurn has each side remove its pods at once, so that the other never competes with them.
func inTurn(contenders []*contender, warmUp bool) error {
	for _, c := range contenders {
		if err := cmp.Or(c.play(warmUp), c.drain()); err != nil {
			return err
		}
	}
	return nil
}

// together clears both sides first, so that the last pair's pods can go with their clusters.
func together(contenders []*contender, warmUp bool, stagger time.Duration) error {
	var drains, rounds errgroup.Group
	for _, c := range contenders {
		drains.Go(c.drain)
	}
	if err := drains.Wait(); err != nil {
		return err
	}
	for i, c := range contenders {
		rounds.Go(func() error {
			return cmp.Or(observe.Sleep(c.running, time.Duration(i)*stagger), c.play(warmUp))
		})
	}
	return rounds.Wait()
}

// prefixed marks each progress line with its side.
type prefixed struct {
	prefix string
	w      io.Writer
}

func (p prefixed) Write(line []byte) (int, error) {
	_, err := io.WriteString(p.w, p.prefix+string(line))
	return len(line), err
}
