package record

import "slices"

// Evidence is all that the rules are judged on.
type Evidence struct {
	Subject Subject
	Intent  Intent
	// Series are in the order in which they ran.
	Series List
	// Probed lists the waits in which the context was ended, in order, for each
	// kind of failure. A loop has one kind, nil.
	Probed map[Failure][]int
	// Samples is how many series one question about jitter may take.
	Samples int
	Races   Races
	// Parallel says that other tests may have run meanwhile.
	Parallel bool
	// StartsCounted and TimersHidden say whether this Go let goroutines be counted,
	// and kept the check from seeing when a timer is due.
	StartsCounted, TimersHidden bool
	// Obstacle says why experiments had to be left out, if any were.
	Obstacle string
}

// Subject is the kind of code under test, as messages name it.
type Subject string

// Loop is the kind of subject that calls a function of the check's.
const Loop Subject = "loop"

// Races is what the race detector said.
type Races struct {
	Detector bool // it is compiled in
	Reported int  // during the check
	Together int  // of those, while series ran together
	Earlier  bool // it had already reported a race in this process
}

// Shape returns what the control runs show under one kind of failure.
func (e *Evidence) Shape(failure Failure) Shape {
	return ShapeOf(e.Probed[failure], e.Series.Of(Long, Control).Under(failure))
}

// List is a list of series.
type List []*Series

// Where returns the series for which keep is true.
func (l List) Where(keep func(*Series) bool) List {
	var kept List
	for _, s := range l {
		if keep(s) {
			kept = append(kept, s)
		}
	}
	return kept
}

// Any reports whether test is true of some series.
func (l List) Any(test func(*Series) bool) bool { return slices.ContainsFunc(l, test) }

// All reports whether test is true of every series.
func (l List) All(test func(*Series) bool) bool { return l.Count(test) == len(l) }

// Count returns the number of series of which test is true.
func (l List) Count(test func(*Series) bool) int { return len(l.Where(test)) }

// Of returns the series of the given experiments.
func (l List) Of(experiments ...Experiment) List {
	return l.Where(func(s *Series) bool { return s.Is(experiments...) })
}

// At returns the series whose context was to end in attempt or wait n.
func (l List) At(n int) List { return l.Where(func(s *Series) bool { return s.N == n }) }

// Following returns the series that had the plan.
func (l List) Following(p Plan) List { return l.Where(func(s *Series) bool { return s.Plan == p }) }

// Under returns the series whose attempts failed in the given way.
func (l List) Under(failure Failure) List {
	return l.Where(func(s *Series) bool { return s.Failure == failure })
}

// Ended returns the series whose context ended before the subject returned.
func (l List) Ended() List { return l.Where(func(s *Series) bool { return s.Ended }) }

// Returned returns the series in which the subject returned.
func (l List) Returned() List { return l.Where(func(s *Series) bool { return s.Returned }) }
