// Package stress runs an executor through ties between cancellation and its
// timer, forced and free-running, and counts what it exercised.
package stress

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/retrylab/retrylab/internal/executor/contract"
)

// Config sets the volume. The seed fixes each series' script, but not the
// scheduler's or select's choices.
type Config struct {
	Series int
	Seed   uint64
}

// Tally is what one story exercised.
type Tally struct {
	Story      string
	Series     int
	Ties       int // the context had provably ended, and the tick was there to take
	TimerWon   int // ties in which select took the tick
	Violations int
	First      string // the first violation, told in full
	forced     bool
}

// Report is the result of a run.
type Report struct {
	Config
	Stories []Tally
}

// FileName names the report among the saved evidence.
func (Report) FileName() string { return "stress.json" }

// MinSeries is the smallest volume at which select's coin tosses reliably
// show that the timer branch was taken.
const MinSeries = 1000

const workers = 16

// Run runs at least cfg.Series series, and calls progress after each story.
func Run(run contract.Executor, cfg Config, progress func(Tally)) Report {
	report := Report{Config: cfg}
	for i, story := range stories() {
		total := Tally{Story: story.name, forced: story.forced}
		share := (cfg.Series*story.percent + 99) / 100
		tallies := make([]Tally, workers)
		var wg sync.WaitGroup
		for w := range tallies {
			wg.Go(func() {
				rng := rand.New(rand.NewPCG(cfg.Seed, uint64(i*workers+w)))
				for tallies[w].Series*workers < share {
					story.play(run, rng, &tallies[w])
				}
			})
		}
		wg.Wait()
		for _, t := range tallies {
			total.add(t)
		}
		report.Stories = append(report.Stories, total)
		progress(total)
	}
	return report
}

func (t *Tally) add(u Tally) {
	t.Series += u.Series
	t.Ties += u.Ties
	t.TimerWon += u.TimerWon
	t.Violations += u.Violations
	if t.First == "" {
		t.First = u.First
	}
}

// Total sums the stories.
func (r Report) Total() Tally {
	total := Tally{Story: "total"}
	for _, t := range r.Stories {
		total.add(t)
	}
	return total
}

// Err reports violations, and forced ties that the timer hardly ever won: those
// would pass any executor.
func (r Report) Err() error {
	var errs []error
	for _, t := range r.Stories {
		if t.Violations > 0 {
			errs = append(errs, fmt.Errorf("%s: %d of %d series broke the contract. The first: %s",
				t.Story, t.Violations, t.Series, t.First))
		}
		if t.forced && t.TimerWon*10 <= t.Series {
			errs = append(errs, fmt.Errorf("%s: the timer branch won only %d of %d ties, too few to show anything",
				t.Story, t.TimerWon, t.Series))
		}
	}
	return errors.Join(errs...)
}

// Table returns the counts as a Markdown table that also reads well as text.
func (r Report) Table() string {
	var b strings.Builder
	const row = "| %-26v | %9v | %9v | %9v | %10v |\n"
	fmt.Fprintf(&b, row, "Scenario", "Series", "True ties", "Timer won", "Violations")
	fmt.Fprintf(&b, row, strings.Repeat("-", 26), "--------:", "--------:", "--------:", "---------:")
	for _, t := range append(slices.Clone(r.Stories), r.Total()) {
		fmt.Fprintf(&b, row, t.Story, t.Series, t.Ties, t.TimerWon, t.Violations)
	}
	return b.String()
}
