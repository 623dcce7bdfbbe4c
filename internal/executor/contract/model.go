// Package contract checks a function in the signature of RunLabelRetries
// against the executor's contract.
package contract

import (
	"context"
	"errors"
	"math"
	"math/big"
	"time"

	"github.com/retrylab/retrylab/retry"
)

// Executor is the signature of [retry.RunLabelRetries].
type Executor = func(
	context.Context,
	func(context.Context) retry.RetryDecision,
	func(time.Duration) retry.RetryTimer,
	func(int) time.Duration,
) (retry.RetryDecision, error)

// Script is everything that decides how a series goes.
type Script struct {
	Decisions [3]retry.RetryDecision
	Jitter    [2]time.Duration
	End       End
}

// End says where the context ends. N is the attempt or wait, from 1.
type End struct {
	At Point
	N  int
}

// Point is a place in a series.
type Point string

// The places where a context can end.
const (
	Never          Point = ""
	BeforeStart    Point = "before the start"
	InAttempt      Point = "in attempt"
	AsWaitBegins   Point = "as it begins wait"
	InWait         Point = "50 ms into wait"
	DeadlineInWait Point = "by deadline 50 ms into wait"
)

const intoWait = 50 * time.Millisecond

// Trace is what a series did, in virtual time since it began.
type Trace struct {
	Attempts      []time.Duration
	OtherContexts int // attempts that did not get the caller's context object
	JitterCalls   []int
	Timers        []time.Duration
	Stops         []int // for each timer
	Returned      time.Duration
	Decision      retry.RetryDecision
	Err           error
}

// errUnknownAction stands for any error that names the unknown action.
var errUnknownAction = errors.New("unknown action")

// model says what the contract requires. It shares no code with the executor:
// it lays out the uninterrupted series, then cuts it where the context ends.
func model(s Script) Trace {
	if s.End.At == BeforeStart {
		return Trace{Err: context.Canceled}
	}
	t := uninterrupted(s)
	waits := s.End.N
	if s.End.At == InAttempt {
		waits--
	}
	if s.End.At == Never || waits > len(t.Timers) {
		return t
	}
	cut := Trace{
		Attempts:    t.Attempts[:s.End.N],
		JitterCalls: t.JitterCalls[:waits],
		Timers:      t.Timers[:waits],
		Stops:       t.Stops[:waits],
		Returned:    t.Attempts[s.End.N-1],
		Err:         context.Canceled,
	}
	if s.End.At == InWait || s.End.At == DeadlineInWait {
		cut.Returned += intoWait
	}
	if s.End.At == DeadlineInWait {
		cut.Err = context.DeadlineExceeded
	}
	return cut
}

func uninterrupted(s Script) Trace {
	t := Trace{Attempts: []time.Duration{0}}
	for i, base := range []time.Duration{100 * time.Millisecond, 200 * time.Millisecond} {
		if s.Decisions[i].Action != "retry" {
			break
		}
		wait := base + s.Jitter[i]
		hint := new(big.Int).Mul(big.NewInt(int64(s.Decisions[i].WaitSeconds)), big.NewInt(1e9))
		if hint.Cmp(big.NewInt(int64(wait))) > 0 {
			wait = math.MaxInt64
			if hint.IsInt64() {
				wait = time.Duration(hint.Int64())
			}
		}
		t.Returned += min(wait, longestRealWait)
		t.Attempts = append(t.Attempts, t.Returned)
		t.JitterCalls = append(t.JitterCalls, i+1)
		t.Timers = append(t.Timers, wait)
		t.Stops = append(t.Stops, 1)
	}
	t.Decision = s.Decisions[len(t.Timers)]
	outcomes := map[retry.RetryAction]error{"stop": nil, "lookup": nil, "retry": retry.ErrAttemptsExhausted}
	err, known := outcomes[t.Decision.Action]
	t.Err = err
	if !known {
		t.Err = errUnknownAction
	}
	return t
}
