package race

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/goroutines"
)

// lab runs plans on a loop and keeps the records. A watchdog on the real clock
// bounds each of them.
type lab struct {
	t      *testing.T
	loop   Loop
	cfg    config
	bubble *bubble
	// The watchdog counts ticks, not time, so a process that is starved or
	// suspended does not take that for a hang.
	ticker     *time.Ticker
	ticks      int
	stallTicks int
	hung       map[experiment]bool
	stallsLeft int
	evidence
}

func gather(t *testing.T, loop Loop, cfg config) *evidence {
	defer runtime.GOMAXPROCS(useOneProcessor())
	l := &lab{
		t: t, loop: loop, cfg: cfg, hung: map[experiment]bool{}, stallsLeft: mostStalls,
		ticker: time.NewTicker(max(cfg.patience/ticksOfPatience, 1)), stallTicks: ticksOfPatience,
	}
	defer l.ticker.Stop()

	racesBefore := racesReported()
	l.runExperiments()
	l.closeBubble(cfg.patience / 10)
	l.races, l.earlierRaces = racesReported()-racesBefore, racesBefore > 0
	return &l.evidence
}

// useOneProcessor leaves the bubble one, on which timers that are due together
// all fire before any goroutine runs. Each goroutine that was left spinning gets
// another, or it would take nearly all of that one.
func useOneProcessor() (before int) {
	spinners := slices.DeleteFunc(goroutines.All(), func(g goroutines.Stack) bool { return g.Bubble == "" || !isBusy(g) })
	return runtime.GOMAXPROCS(1 + len(spinners))
}

func isBusy(g goroutines.Stack) bool { return g.State == "running" || g.State == "runnable" }

// repeat runs the plan up to the given number of times, or until a record is
// enough. It returns the last record, which is empty if nothing was run.
func (l *lab) repeat(times int, p plan, enough func(*record) bool) *record {
	last := &record{plan: p}
	for range times {
		records := l.run(p)
		if records == nil {
			break
		}
		if last = records[0]; enough != nil && enough(last) {
			break
		}
	}
	return last
}

// run plays the plans together. It returns nil if they have to be left out.
func (l *lab) run(plans ...plan) []*record {
	if l.ticks > 20*ticksOfPatience {
		l.obstacle = "the loop is too slow on the real clock for every experiment to run; take real work out of it, or raise race.Patience"
	}
	if l.obstacle != "" || l.stallsLeft == 0 || l.hung[shared] || l.hung[plans[0].experiment] {
		return nil
	}
	if l.bubble == nil {
		b, err := openBubble(l.t)
		if err != nil {
			l.obstacle = err.Error()
			return nil
		}
		l.bubble = b
	}

	batch := make([]*series, len(plans))
	for i, p := range plans {
		batch[i] = newSeries(p)
	}
	b, linger, reusable := l.bubble, 2*l.shape.longestWait(), make(chan bool, 1)
	b.jobs <- func() { reusable <- b.play(l.loop, batch, linger, l.cfg.strict) }
	l.watch(batch, reusable)
	if l.obstacle != "" {
		return nil
	}

	records := make([]*record, len(batch))
	for i, s := range batch {
		records[i] = s.snapshot()
		if t := records[i].trouble; t != "" && t != panicked {
			l.hung[plans[0].experiment] = true
		}
	}
	l.records = append(l.records, records...)
	return records
}

func (l *lab) closeBubble(grace time.Duration) {
	if l.bubble != nil {
		l.bubble.close(grace)
		l.bubble = nil
	}
}
