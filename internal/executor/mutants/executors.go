// Package mutants holds executors with one known fault each, and correct ones
// written in different ways. The contract's checks are tested against both.
package mutants

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/retrylab/retrylab/internal/executor/contract"
	"github.com/retrylab/retrylab/retry"
)

// Executor is a specimen in the signature of RunLabelRetries.
type Executor struct {
	Name     string
	Rule     int    // the rule of the contract that it breaks; 0 for input outside the contract
	CaughtBy string // the check that must catch it; empty for a correct one
	Run      contract.Executor
}

// The checks that an executor goes through.
const (
	Scripts    = "scripts"
	ErrReads   = "err-reads"
	Stress     = "stress"
	Goroutines = "leakcheck"
	Syntax     = "syntax"
)

type (
	decision    = retry.RetryDecision
	attemptFunc = func(context.Context) decision
	timerFunc   = func(time.Duration) retry.RetryTimer
	jitterFunc  = func(int) time.Duration
)

// mutation is one edit to the executor.
type mutation string

const (
	derivesContext     mutation = "derives-context"
	noCheckBefore      mutation = "no-check-before-attempt"
	noCheckAfter       mutation = "no-check-after-attempt"
	noCheckAfterSelect mutation = "no-check-after-select"
	noCheckAfterTick   mutation = "no-check-between-tick-and-attempt"
	returnsCause       mutation = "returns-cause"
	wrapsError         mutation = "wraps-context-error"
	keepsDecision      mutation = "keeps-decision-on-cancel"
	retriesLookup      mutation = "retries-lookup"
	fourAttempts       mutation = "four-attempts"
	waitsAfterLast     mutation = "waits-after-last"
	flatBackoff        mutation = "flat-backoff"
	addsHint           mutation = "adds-hint-to-backoff"
	jittersTwice       mutation = "calls-jitter-twice"
	givesUpEarly       mutation = "gives-up-before-deadline"
	deafWait           mutation = "wait-ignores-context"
	noStopOnCancel     mutation = "no-stop-on-cancel"
	stopsTwice         mutation = "stops-twice"
	prefersDone        mutation = "polls-done-instead-of-select"
	hintOverflows      mutation = "hint-overflows"
	retriesUnknown     mutation = "retries-unknown-action"
)

// Executors returns the faulty executors, then the correct ones.
func Executors() []Executor {
	mutant := func(m mutation, rule int, check string) Executor { return Executor{string(m), rule, check, m.run} }
	return []Executor{
		mutant(derivesContext, 1, Scripts),
		mutant(noCheckBefore, 2, Scripts),
		mutant(noCheckAfter, 2, Scripts),
		mutant(noCheckAfterSelect, 2, ErrReads),
		mutant(noCheckAfterTick, 2, Stress),
		mutant(returnsCause, 3, Scripts),
		mutant(wrapsError, 3, Scripts),
		mutant(keepsDecision, 3, Scripts),
		mutant(retriesLookup, 4, Scripts),
		mutant(fourAttempts, 5, Scripts),
		mutant(waitsAfterLast, 5, Scripts),
		mutant(flatBackoff, 6, Scripts),
		mutant(addsHint, 6, Scripts),
		mutant(jittersTwice, 6, Scripts),
		mutant(givesUpEarly, 7, Scripts),
		mutant(deafWait, 7, Scripts),
		mutant(noStopOnCancel, 7, Goroutines),
		mutant(stopsTwice, 7, Goroutines),
		mutant(prefersDone, 7, Stress),
		{"joinsGoroutine", 8, Goroutines, joinsGoroutine},
		{"usesTimeAfter", 8, Syntax, usesTimeAfter},
		{"sleeps", 8, Syntax, sleeps},
		{"usesGlobalRand", 8, Syntax, usesGlobalRand},
		{"keepsGlobalState", 8, Syntax, keepsGlobalState},
		{"knowsHTTP", 8, Syntax, knowsHTTP},
		mutant(hintOverflows, 0, Scripts),
		mutant(retriesUnknown, 0, Scripts),

		mutant("unmutated", 0, ""),
		{"recursive", 0, "", recursive},
		{"stateMachine", 0, "", stateMachine},
		{"deferredStops", 0, "", deferredStops},
	}
}

func (m mutation) run(
	ctx context.Context, attempt attemptFunc, newTimer timerFunc, jitter jitterFunc,
) (decision, error) {
	var d decision
	for n := 1; ; n++ {
		skipCheck := m == noCheckBefore || m == noCheckAfterTick && n > 1
		if !skipCheck && ctx.Err() != nil {
			return m.ended(ctx, d)
		}
		if m == derivesContext {
			d = attempt(context.WithoutCancel(ctx))
		} else {
			d = attempt(ctx)
		}
		if m != noCheckAfter && ctx.Err() != nil {
			return m.ended(ctx, d)
		}

		if over, err := outcome(d, n); over && !m.goesOn(d, n) {
			if m == waitsAfterLast && d.Action == retry.ActionRetry {
				m.wait(ctx, newTimer(backoff(d, n, jitter)))
			}
			return d, err
		}

		wait := m.backoff(d, n, jitter)
		if deadline, ok := ctx.Deadline(); ok && m == givesUpEarly && time.Until(deadline) < wait {
			return decision{}, context.DeadlineExceeded
		}
		ticked := m.wait(ctx, newTimer(wait))
		skipCheck = m == noCheckAfterSelect || m == noCheckAfterTick && ticked
		if !skipCheck && ctx.Err() != nil {
			return m.ended(ctx, d)
		}
	}
}

// goesOn reports whether the mutation retries after attempt n, which should be the last.
func (m mutation) goesOn(d decision, n int) bool {
	switch m {
	case retriesLookup:
		return n <= 3 && d.Action == retry.ActionLookup
	case retriesUnknown:
		return n <= 3 && !known(d.Action)
	case fourAttempts:
		return n == 3 && d.Action == retry.ActionRetry
	}
	return false
}

func (m mutation) ended(ctx context.Context, last decision) (decision, error) {
	switch m {
	case returnsCause:
		return decision{}, context.Cause(ctx)
	case wrapsError:
		return decision{}, fmt.Errorf("retry: %w", ctx.Err())
	case keepsDecision:
		return last, ctx.Err()
	}
	return decision{}, ctx.Err()
}

func (m mutation) backoff(d decision, n int, jitter jitterFunc) time.Duration {
	switch m {
	case flatBackoff:
		return backoff(d, 1, func(int) time.Duration { return jitter(n) })
	case addsHint:
		return backoff(decision{}, n, jitter) + time.Duration(min(max(d.WaitSeconds, 0), 60))*time.Second
	case jittersTwice:
		jitter(n)
	case hintOverflows:
		return max(backoff(decision{}, n, jitter), time.Duration(d.WaitSeconds)*time.Second)
	}
	return backoff(d, n, jitter)
}

func (m mutation) wait(ctx context.Context, timer retry.RetryTimer) (ticked bool) {
	done, tick := ctx.Done(), timer.C
	if m == deafWait {
		done = nil
	}
	if m == prefersDone && ctx.Err() != nil {
		tick = nil
	}
	select {
	case <-done:
	case <-tick:
		ticked = true
	}
	if ticked || m != noStopOnCancel {
		timer.Stop()
	}
	if m == stopsTwice {
		timer.Stop()
	}
	return ticked
}

func known(a retry.RetryAction) bool {
	return a == retry.ActionStop || a == retry.ActionLookup || a == retry.ActionRetry
}

// outcome says whether attempt n's decision ends the series, and how.
func outcome(d decision, n int) (over bool, err error) {
	switch {
	case !known(d.Action):
		return true, fmt.Errorf("unknown action %q", d.Action)
	case d.Action != retry.ActionRetry:
		return true, nil
	case n >= 3:
		return true, retry.ErrAttemptsExhausted
	}
	return false, nil
}

func backoff(d decision, n int, jitter jitterFunc) time.Duration {
	wait := time.Duration(n)*100*time.Millisecond + jitter(n)
	if hint := float64(d.WaitSeconds) * 1e9; hint >= math.MaxInt64 {
		return math.MaxInt64
	} else if hint > float64(wait) {
		return time.Duration(d.WaitSeconds) * time.Second
	}
	return wait
}
