package race

import (
	"errors"
	"slices"
	"time"
)

// experiment says what is done to a series.
type experiment int

const (
	long    experiment = iota // op fails for as long as the loop goes on
	control                   // the same, as far as the waits that are probed
	slowOp                    // the same, with a first attempt that takes long
	success
	inspection // finds out how the loop blocks in a wait

	cancelBeforeStart
	cancelInAttempt
	cancelInWait
	deadlineInAttempt
	deadlineInWait

	// tieByClock cancels from a timer that is due at the same instant as the
	// loop's. It needs a wait without jitter.
	tieByClock
	// tieByDeafSelect cancels in the wait, having given the loop's select a Done
	// channel that stays open, so the timer wins. It needs ctx.Done() to be
	// written in the select, so that the loop cannot poll that channel later.
	tieByDeafSelect
	// tieBySlowDone cancels inside Done and returns once the timer is due. It
	// needs a timer that is made before Done is called.
	tieBySlowDone
	// tieAtNextCheck cancels when the loop first calls Err or Done after waking.
	// It can clear a loop but not convict one, which may poll a channel it kept.
	tieAtNextCheck

	alone // a series of the sharing experiment, run by itself
	shared
)

// plan is the script of one series.
type plan struct {
	experiment experiment
	n          int           // the attempt or wait in which the context ends
	after      time.Duration // how far into that wait, or the deadline
	succeedAt  int           // the attempt that succeeds, which also ends an endless loop
	opTime     time.Duration // of the first attempt
	startDelay time.Duration
	doneCall   callSite // the call of Done that the loop blocks on
}

type callSite struct {
	function string
	line     int
}

// record is what one series did. Times are virtual, from the call of the loop.
type record struct {
	plan
	attempts []attempt
	failure  error // what op fails with

	ended         bool // the context ended before the loop returned
	endedAt       time.Duration
	attemptsAtEnd int
	ctxErr        error

	returned   bool
	returnedAt time.Duration
	err        error

	trouble   trouble
	troubleAt time.Duration
	stack     string // of the trouble
	hurried   bool   // made to succeed early, because it was slow on the real clock

	started      int64
	left         string   // stacks of goroutines
	lastDoneCall callSite // before the loop blocked in wait n
	doneInSelect bool
}

type attempt struct {
	start, end   time.Duration
	over         bool
	otherContext bool // not the caller's object
	otherSeries  bool // derived from another caller's
	cancelled    bool // the caller's context ended during it
	sawCancel    bool
}

// trouble is why a loop did not return.
type trouble string

const (
	panicked  trouble = "panics"
	exited    trouble = "calls runtime.Goexit"
	outlasted trouble = "is still blocked after 200 years of virtual time"
	stalled   trouble = "hangs: it neither called op nor returned on the real clock"
	spinning  trouble = "spins: it kept running, and neither called op nor returned on the real clock"
	runaway   trouble = "goes on calling op after a success"
)

func (t trouble) onRealClock() bool { return t == stalled || t == spinning }

var errCause = errors.New("the caller's cause")

func (r *record) is(experiments ...experiment) bool {
	return slices.Contains(experiments, r.experiment)
}

func (r *record) noteEnd(at time.Duration, err error) {
	r.ended, r.endedAt, r.attemptsAtEnd, r.ctxErr = true, at, len(r.attempts), err
}

func (r *record) succeeded() bool { return len(r.attempts) >= r.succeedAt }

func (r *record) exhausted() bool {
	return r.returned && !r.ended && len(r.attempts) > 0 && !r.succeeded()
}

func (r *record) waitedAfterLast() bool { return r.exhausted() && r.returnedAt > r.lastAttemptEnd() }

// endedAsPlanned is false where the loop was already past attempt or wait n.
func (r *record) endedAsPlanned() bool { return r.ended && r.attemptsAtEnd == r.n }

func (r *record) attemptedAfterEnd() bool { return r.ended && len(r.attempts) > r.attemptsAtEnd }

func (r *record) declined() bool { return r.endedAsPlanned() && r.returned && !r.attemptedAfterEnd() }

func (r *record) lastAttemptEnd() time.Duration {
	if len(r.attempts) == 0 {
		return 0
	}
	return r.attempts[len(r.attempts)-1].end
}

// waits returns the gaps between attempts: wait n is at index n-1.
func (r *record) waits() []time.Duration {
	var waits []time.Duration
	for i := 1; i < len(r.attempts); i++ {
		waits = append(waits, r.attempts[i].start-r.attempts[i-1].end)
	}
	return waits
}

// evidence is all that the rules are judged on.
type evidence struct {
	records      []*record
	shape        shape
	races        int
	earlierRaces bool
	obstacle     string // why experiments were left out
}

func (e *evidence) of(experiments ...experiment) []*record {
	return filter(e.records, func(r *record) bool { return r.is(experiments...) })
}

func filter(records []*record, keep func(*record) bool) []*record {
	return slices.DeleteFunc(slices.Clone(records), func(r *record) bool { return !keep(r) })
}
