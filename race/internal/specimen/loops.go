// Package specimen holds retry loops and HTTP clients with one known fault each,
// and correct ones written in different ways. Every rule is tested against both.
package specimen

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/retrylab/retrylab/race"
)

// Loop is a specimen in the signature that race.Check takes.
type Loop struct {
	Name string
	// Breaks is the rule that must fail, in its Part if it has parts. If it is empty, no
	// default rule may.
	Breaks, Part string
	// Unsure lists the rules that a correct loop leaves inconclusive.
	Unsure []string
	// Undecidable says that it is correct, but that virtual time cannot drive it.
	Undecidable bool
	// NeedsDetector says that the fault shows only under -race.
	NeedsDetector bool
	// Options are to be passed to the check.
	Options []race.Option
	// New makes the loop, with any state that its series share.
	New func() loopFunc
}

type (
	opFunc   = func(context.Context) error
	loopFunc = func(context.Context, opFunc) error
)

// Loops returns the faulty loops and the correct ones.
func Loops() []Loop {
	return slices.Concat(faultyLoops(), faultySchedules(), faultyDeadlines(), correctLoops(), awkwardLoops(),
		loopsWithSlowAttempts(), loopsWithIntent())
}

func fault(name, rule string, loop loopFunc) Loop {
	rule, part, _ := strings.Cut(rule, "/")
	return Loop{Name: name, Breaks: rule, Part: part, New: stateless(loop)}
}

func control(name string, loop loopFunc, unsure ...string) Loop {
	return Loop{Name: name, Unsure: unsure, New: stateless(loop)}
}

// The rules that several specimens name.
const (
	ended    = "no-attempt-after-cancel/ended"
	tie      = "no-attempt-after-cancel/tie"
	endsWait = "cancel-ends-wait"
	reported = "cancel-is-reported"
	stops    = "stops-on-success"
	noLast   = "no-wait-after-last"
	sane     = "sane-waits"
	noneLeft = "no-goroutine-left"
	share    = "safe-to-share"
)

// parts is a correct loop in pieces, so that a specimen can replace one.
type parts struct {
	limit int // 0: three; negative: none
	delay func(n int) time.Duration
	wait  func(context.Context, time.Duration) error
	again func(error) bool // nil: always
}

const baseDelay = 100 * time.Millisecond

func (p parts) run(ctx context.Context, op opFunc) error {
	if p.limit == 0 {
		p.limit = 3
	}
	if p.delay == nil {
		p.delay = cappedDoubling
	}
	if p.wait == nil {
		p.wait = checkedWait
	}
	for n := 1; ctx.Err() == nil || n > 1; n++ {
		err := op(ctx)
		if ctx.Err() != nil {
			break
		}
		if err == nil || n == p.limit || p.again != nil && !p.again(err) {
			return err
		}
		if err := p.wait(ctx, p.delay(n)); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func cappedDoubling(n int) time.Duration { return min(baseDelay<<min(n-1, 20), 30*time.Second) }

func fixed(d time.Duration) func(int) time.Duration { return func(int) time.Duration { return d } }

func checkedWait(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-timer.C:
	}
	return ctx.Err()
}

// around puts a wrapper around each attempt of a loop.
func around(loop loopFunc, wrap func(context.Context, opFunc) error) loopFunc {
	return func(ctx context.Context, op opFunc) error {
		return loop(ctx, func(ctx context.Context) error { return wrap(ctx, op) })
	}
}

func withTimeout(ctx context.Context, op opFunc) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	return op(ctx)
}

func withinADay(loop loopFunc) loopFunc {
	return func(ctx context.Context, op opFunc) error {
		ctx, cancel := context.WithTimeout(ctx, 24*time.Hour)
		defer cancel()
		return loop(ctx, op)
	}
}

func onGoroutine(buffer int) func(context.Context, opFunc) error {
	return func(ctx context.Context, op opFunc) error {
		result := make(chan error, buffer)
		go func() { result <- op(ctx) }()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-result:
			return err
		}
	}
}

func stateless(loop loopFunc) func() loopFunc { return func() loopFunc { return loop } }
