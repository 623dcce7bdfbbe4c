package record

import (
	"fmt"
	"slices"
	"time"
)

// Series is what one call of the subject did. Times are virtual, from that call.
type Series struct {
	Plan
	Attempts []Attempt

	// Ended says that the context ended before the subject returned.
	Ended         bool
	EndedAt       time.Duration
	AttemptsAtEnd int

	Returned   bool
	ReturnedAt time.Duration
	Result     Result

	// Trouble is why the subject did not return, and Stack is where it was.
	Trouble   Trouble
	TroubleAt time.Duration
	Stack     string
	// HeardCancel says that, having been given up, it returned once cancelled.
	HeardCancel bool
	// Hurried says that it was made to succeed early, being slow on the real clock.
	Hurried bool

	// DeadStarts counts the attempts that were begun on a context of the subject's own
	// that had ended, while the caller's was live. They may never have reached Attempts.
	DeadStarts int

	// Started counts the goroutines that the whole process started meanwhile.
	Started int64
	// Left holds the stacks of the subject's goroutines that outlived the call.
	Left string

	// AskedDeadline says that code outside package context called Deadline.
	AskedDeadline bool
	// LastDoneCall is the last call of Done before the loop blocked in wait N, and
	// DoneInSelect says that it is written in the select that blocked.
	LastDoneCall CallSite
	DoneInSelect bool
}

// Attempt is one try at the operation, such as a call of op.
type Attempt struct {
	Start, End time.Duration
	Over       bool
	// Succeeds says that it is a success which is to end the series. An [Odd] one is not.
	Succeeds bool
	// CutShort says that the subject ended it, as by a timeout, while the caller's context was live.
	CutShort bool
	// Hinted says that its failure told the subject how long to wait.
	Hinted bool

	OtherContext bool // op's context is not the caller's object
	OtherSeries  bool // it is derived from another caller's
	Cancelled    bool // the caller's context ended during the attempt
	SawCancel    bool // and op's context ended with it

	// WaitCode is a hash of the code that ran the wait after this attempt, and
	// WaitTimers counts the timers that fired in it. Only the first series has
	// them, and for wait N, one that is to CountTimers.
	WaitCode   uint64
	WaitTimers int
	// WaitModule is the module of the select in that wait, unless it is the test's own.
	WaitModule string

	Detail Detail
}

// Detail is what one kind of subject knows of an attempt besides. It is a value, so
// that a copy of the attempt keeps it as it was.
type Detail interface {
	// Describe tells the attempt in a timeline.
	Describe(Attempt) string
}

// Result describes the error that the subject returned. The zero value is nil.
type Result struct {
	Failed     bool
	Text, Type string

	IsContextError    bool // it is ctx.Err() itself
	WrapsContextError bool
	WrapsCause        bool // it leads to context.Cause(ctx)
	WrapsLastError    bool // it leads to the last attempt's error
	FromOtherSeries   bool // it leads to the error of another series' attempt
}

// String quotes the start of the error's text.
func (r Result) String() string {
	if !r.Failed {
		return "nil"
	}
	return fmt.Sprintf("%.120q", r.Text)
}

// ReportsEnd reports whether the error leads to the context's error or cause.
func (r Result) ReportsEnd() bool { return r.WrapsContextError || r.WrapsCause }

// Trouble is why a subject did not return, worded to follow "the loop".
type Trouble string

// The kinds of trouble. All but TimeStopped can be the subject's fault.
const (
	Panicked    Trouble = "panics"
	Exited      Trouble = "calls runtime.Goexit"
	Outlasted   Trouble = "is still blocked after 200 years of virtual time"
	Deadlocked  Trouble = "hangs: it waits for a lock that none of its goroutines will release"
	Spinning    Trouble = "spins: it kept running, and neither made an attempt nor returned on the real clock"
	Runaway     Trouble = "goes on making attempts after a success"
	TimeStopped Trouble = "waits on something that stops virtual time"
)

// OnRealClock reports whether the trouble was found by the real clock running out.
func (t Trouble) OnRealClock() bool { return t == Deadlocked || t == Spinning || t == TimeStopped }

// FirstSuccess returns the number of the first attempt that succeeded, or 0.
func (s *Series) FirstSuccess() int {
	return 1 + slices.IndexFunc(s.Attempts, func(a Attempt) bool { return a.Succeeds })
}

// Succeeded reports whether an attempt succeeded.
func (s *Series) Succeeded() bool { return s.FirstSuccess() > 0 }

// GaveUp reports whether the subject tried, failed, and returned on a live context.
func (s *Series) GaveUp() bool {
	returnedByChoice := s.Returned && !s.Ended
	return returnedByChoice && len(s.Attempts) > 0 && !s.Succeeded()
}

// EndedAsPlanned reports whether the context ended in attempt or wait N. It may
// not: the subject can give up earlier, or pass a wait of zero without blocking.
func (s *Series) EndedAsPlanned() bool { return s.Ended && s.AttemptsAtEnd == s.N }

// AttemptedAfterEnd reports whether an attempt started once the context had ended.
func (s *Series) AttemptedAfterEnd() bool { return s.Ended && len(s.Attempts) > s.AttemptsAtEnd }

// WentOn reports whether the context ended as planned, and another attempt started.
func (s *Series) WentOn() bool { return s.EndedAsPlanned() && s.AttemptedAfterEnd() }

// HeldBack reports whether the context ended as planned, and the subject returned
// without another attempt.
func (s *Series) HeldBack() bool { return s.EndedAsPlanned() && s.Returned && !s.AttemptedAfterEnd() }

// LastAttemptEnd returns when the last attempt ended, or 0 if there was none.
func (s *Series) LastAttemptEnd() time.Duration {
	if len(s.Attempts) == 0 {
		return 0
	}
	return s.Attempts[len(s.Attempts)-1].End
}

// WaitAfterLast returns how long after its last attempt the subject returned.
func (s *Series) WaitAfterLast() time.Duration { return s.ReturnedAt - s.LastAttemptEnd() }

// SawOut reports whether the subject waited for attempt n to end by itself. One that has
// a timeout may end the attempt's context, or just go on without it.
func (s *Series) SawOut(n int) bool {
	a := s.Attempts[n-1]
	movedOn := n < len(s.Attempts) && s.Wait(n) < 0 || s.Returned && s.ReturnedAt < a.End && !a.Succeeds
	return !a.CutShort && !movedOn
}

// Retried reports whether there was more than one attempt.
func (s *Series) Retried() bool { return len(s.Attempts) > 1 }

// RetriedBefore reports whether the first wait was over in less than d.
func (s *Series) RetriedBefore(d time.Duration) bool { return s.Retried() && s.Wait(1) < d }

// Unlimited reports whether a Long series went on for as long as attempts failed.
func (s *Series) Unlimited() bool { return s.Is(Long) && s.Succeeded() && !s.Hurried }

// Wait returns the length of wait n, which needs attempt n+1 to have started.
func (s *Series) Wait(n int) time.Duration { return s.Attempts[n].Start - s.Attempts[n-1].End }

// Waits returns the gaps between attempts: wait n is at index n-1.
func (s *Series) Waits() []time.Duration {
	var waits []time.Duration
	for n := 1; n < len(s.Attempts); n++ {
		waits = append(waits, s.Wait(n))
	}
	return waits
}

// NeverWoke reports whether the subject blocked for good before any wait of its
// had let time pass, and yet heard its context. A loop on an injected clock does.
func (s *Series) NeverWoke() bool {
	blockedButListening := s.Trouble == Outlasted && s.HeardCancel
	timePassed := slices.ContainsFunc(s.Waits(), func(w time.Duration) bool { return w > 0 })
	return blockedButListening && s.Is(Long) && !timePassed
}

// Parked reports whether the subject made no more attempts, and yet was alive: it
// returned once cancelled, or went on waking from timers.
func (s *Series) Parked() bool {
	ticking := s.Trouble == Spinning && s.TroubleAt > s.LastAttemptEnd()
	return !s.Ended && (ticking || s.Trouble == Outlasted && s.HeardCancel)
}

// MerelyLong reports whether the series was given up in a wait that is only the
// next step of waits that keep growing.
func (s *Series) MerelyLong() bool {
	const steepestGrowth = 1000
	ranOutOfTime := s.Trouble == Outlasted || s.Trouble == Spinning
	stillRetrying := !s.Ended && !s.Succeeded() && len(s.Attempts) > 1
	if !ranOutOfTime || !stillRetrying {
		return false
	}
	waited := s.TroubleAt - s.LastAttemptEnd()
	return waited > 0 && waited/steepestGrowth <= slices.Max(s.Waits())
}
