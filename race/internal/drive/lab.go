// Package drive runs retry loops and HTTP clients in synctest bubbles, and returns
// records of what they did. It judges nothing.
package drive

import (
	"context"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/goroutines"
	"github.com/retrylab/retrylab/race/internal/record"
)

// Subject is a loop or a client, ready to be driven.
type Subject struct {
	Kind record.Subject
	// prepare is called in the bubble for each series. It returns the call under
	// test, and a function that clears away what the driver set up for it.
	prepare func(*series) (call func(context.Context) error, tidy func())
	// experiments runs everything that the lab needs.
	experiments func(*lab)
	// usual is a way of failing that the subject is likely to retry.
	usual record.Failure
	// samples is for [record.Evidence.Samples].
	samples int
}

// Config says what to gather.
type Config struct {
	// Needs lists the experiments to run, besides Long and Control.
	Needs  []record.Experiment
	Intent record.Intent
	// Patience is how long the subject may make no progress on the real clock.
	Patience time.Duration
	// More returns the series that would settle a doubt in the evidence so far.
	More func(*record.Evidence) []record.Batch
}

// roundsOfMore bounds how often Config.More is asked.
const roundsOfMore = 8

// lab runs plans on a subject and keeps the records.
type lab struct {
	t         *testing.T
	subject   Subject
	needs     []record.Experiment
	bubble    *bubble
	watchdog  *watchdog
	rehearsal rehearsal
	// usual is how attempts fail where a plan does not say.
	usual record.Failure
	// hung holds the experiments that a series never came back from.
	hung map[record.Experiment]bool
	// linger is how long to watch for an attempt that follows the return.
	linger time.Duration
	// leaks counts the series that left a goroutine.
	leaks    int
	evidence record.Evidence
}

// Gather runs the experiments, once it is this check's turn. The function that it
// returns waits for goroutines that the subject has left asleep on the real clock.
func Gather(t *testing.T, subject Subject, cfg Config) (e *record.Evidence, awaitSleepers func()) {
	turn.Lock()
	defer turn.Unlock()
	l := &lab{
		t: t, subject: subject, usual: subject.usual, watchdog: newWatchdog(cfg.Patience),
		needs: append([]record.Experiment{record.Long, record.Control}, cfg.Needs...),
		hung:  map[record.Experiment]bool{},
		evidence: record.Evidence{
			Subject: subject.Kind, Intent: cfg.Intent, Probed: map[record.Failure][]int{}, Samples: subject.samples,
			Parallel: goroutines.InParallelTest(t), StartsCounted: goroutines.CanCount(),
			Races: record.Races{Detector: RaceDetector, Earlier: racesReported() > 0},
		},
	}
	defer l.watchdog.ticker.Stop()
	racesBefore := racesReported()
	if len(cfg.Intent.Retries) > 0 {
		l.usual = cfg.Intent.Retries[0]
	}

	l.rehearsal = l.rehearse()
	if !l.evidence.Parallel {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
		useOneProcessor()
	}
	subject.experiments(l)
	for range roundsOfMore {
		batches := cfg.More(&l.evidence)
		if len(batches) == 0 {
			break
		}
		for _, batch := range batches {
			// Running out of time here leaves in doubt only the rule that wanted more.
			if !l.watchdog.spent(moreSeriesPatiences) {
				l.run(batch...)
			}
		}
	}
	l.closeBubble()
	l.evidence.Races.Reported = racesReported() - racesBefore

	if l.rehearsal.cameBack && l.leaks == 0 {
		l.rehearsal.sleepers = nil // They were started on first use, to stay.
	}
	return &l.evidence, l.rehearsal.awaitSleepers
}

// repeat runs the plan the given number of times.
func (l *lab) repeat(times int, p record.Plan) {
	l.repeatUntil(times, p, func(*record.Series) bool { return false })
}

// repeatUntil runs the plan until a series is enough, and at most the given number
// of times. It returns the last record, which is empty if nothing was run.
func (l *lab) repeatUntil(times int, p record.Plan, enough func(*record.Series) bool) *record.Series {
	last := &record.Series{Plan: p}
	for range times {
		records := l.run(p)
		if len(records) == 0 {
			break
		}
		if last = records[0]; enough(last) {
			break
		}
	}
	return last
}

// once runs the plan and returns its record, which is empty if it was not run.
func (l *lab) once(p record.Plan) *record.Series {
	return l.repeatUntil(1, p, func(*record.Series) bool { return true })
}

// run plays the plans together. It returns nil if they are left out.
func (l *lab) run(plans ...record.Plan) record.List {
	experiment := plans[0].Experiment
	if !l.mayRun(experiment) {
		return nil
	}
	if experiment == record.Herd {
		l.closeBubble()
	}
	if !l.ensureBubble() {
		return nil
	}
	if !needsOneProcessor(plans[0]) {
		return l.keep(l.play(plans))
	}
	restore := useOneProcessor()
	records := l.play(plans)
	if held := restore(); !held && l.bubble != nil {
		return l.run(plans...) // Another test set GOMAXPROCS, so that was no tie.
	}
	return l.keep(records)
}

func (l *lab) play(plans []record.Plan) record.List {
	g := &game{
		subject: l.subject, linger: l.linger, abort: make(chan struct{}), parallel: l.evidence.Parallel,
		stepwise:  plans[0].Is(record.Long, record.Together) && len(l.evidence.Series.Of(plans[0].Experiment)) == 0,
		findLeaks: l.leaks < mostLeaksNamed,
	}
	for _, p := range plans {
		g.batch = append(g.batch, l.newSeries(p))
	}
	racesBefore := racesReported()
	reusable := l.watchdog.watch(l.bubble, g, l.mayBeBlameless)
	if plans[0].Is(record.Together) {
		l.evidence.Races.Together += racesReported() - racesBefore
	}
	if stalledBubbles[l.bubble.id] && !l.evidence.Parallel {
		useOneProcessor() // It may have left a goroutine spinning.
	}
	if !reusable {
		l.closeBubble()
	}

	var records record.List
	for _, s := range g.batch {
		var obstacle string
		if s.locked(func(*record.Series) { obstacle = s.obstacle }); obstacle != "" {
			l.evidence.Obstacle, l.evidence.Series = obstacle, nil // Nothing that ran can be trusted.
			return nil
		}
		records = append(records, s.snapshot())
	}
	return records
}

func (l *lab) keep(records record.List) record.List {
	for _, r := range records {
		cutOffOnPurpose := r.Trouble == record.Outlasted && r.Horizon > 0
		if r.Trouble != "" && r.Trouble != record.Panicked && !cutOffOnPurpose {
			l.hung[r.Experiment] = true
		}
		if r.Left != "" {
			l.leaks++
		}
	}
	l.evidence.Series = append(l.evidence.Series, records...)
	return records
}

func (l *lab) mayRun(experiment record.Experiment) bool {
	if !slices.Contains(l.needs, experiment) || l.hung[experiment] {
		return false
	}
	if l.watchdog.spent(wholeCheckPatiences) {
		l.evidence.Obstacle = "the code under test is too slow on the real clock for every experiment to run; " +
			"take real work out of it, or raise race.Patience"
	}
	if l.watchdog.stallsLeft == 0 {
		l.evidence.Obstacle = "so many series hung that later experiments were left out; mend that first"
	}
	// Only a series that is followed step by step can be cancelled once it has stopped
	// virtual time, so any more would stay for good.
	stopsTime := len(l.evidence.Series) > 0 && l.evidence.Series[0].Trouble == record.TimeStopped
	return l.evidence.Obstacle == "" && !stopsTime
}

// mayBeBlameless reports whether virtual time itself may be why a series stalled.
func (l *lab) mayBeBlameless(stalled *record.Series, trouble record.Trouble) bool {
	// A wait that polls time.Now never blocks, so its clock stands still.
	pollsTheClock := len(l.evidence.Series) == 0 && len(stalled.Attempts) <= 1 && l.rehearsal.cameBack
	return trouble == record.Spinning && pollsTheClock || trouble == record.Deadlocked && l.lockMayBeHeld(stalled)
}

// lockMayBeHeld reports whether a lock that the subject waits for could be held by
// the test, or by a series that was cut off, through no fault of the subject.
func (l *lab) lockMayBeHeld(stalled *record.Series) bool {
	earlier := l.evidence.Series
	neverGotGoing := len(earlier) == 0 && len(stalled.Attempts) == 0
	cutOff := func(r *record.Series) bool { return r.Trouble != "" && !r.HeardCancel }
	// A second deadlock after the context's end is the fault that the first one showed.
	deadlocked := func(r *record.Series) bool { return r.Trouble == record.Deadlocked }
	sameFault := (stalled.Ended || stalled.HasDeadline()) && earlier.Ended().Any(deadlocked)
	return !sameFault && (neverGotGoing || earlier.Any(cutOff))
}

func (l *lab) ensureBubble() bool {
	if l.bubble != nil {
		return true
	}
	b, err := openBubble(l.t)
	if err != nil {
		l.evidence.Obstacle = err.Error()
		return false
	}
	l.bubble, l.evidence.TimersHidden = b, !b.timersShow
	return true
}

func (l *lab) closeBubble() {
	if l.bubble != nil {
		close(l.bubble.jobs)
		// A stalled bubble may never end.
		l.watchdog.poll(ticksOfAMoment+1, func() bool { return isClosed(l.bubble.exited) })
		emptySyncPools()
		l.bubble = nil
	}
}
