package rules

import (
	"cmp"
	"slices"

	"github.com/retrylab/retrylab/race/internal/record"
)

// Outcome is how a rule was decided. They are in order of gravity.
type Outcome int

// The outcomes.
const (
	NotApplicable Outcome = iota + 1
	Pass
	Undecided
	Fail
)

// Finding is a rule's verdict, before it is put into words.
type Finding struct {
	Outcome Outcome
	// Broken of Trials series broke the rule.
	Broken, Trials int
	// What is the breach, what would settle the rule, why it does not apply, or
	// what a pass left out.
	What string
	// Example is a series that shows the breach, and Fix is how to mend it.
	Example *record.Series
	Fix     string
	// NeedsDetector says that only the lack of -race leaves the rule undecided.
	NeedsDetector bool
	// Wants holds the series that would settle an undecided rule.
	Wants []record.Batch

	offenders record.List
	// lacksRetry says that a subject which never retries would leave the rule so undecided.
	lacksRetry bool
}

func undecided(why string) Finding { return Finding{Outcome: Undecided, What: why} }

func notApplicable(why string) Finding { return Finding{Outcome: NotApplicable, What: why} }

// wanting asks for more series. If they are not run, the rule stays undecided.
func wanting(batches []record.Batch, doubt string) Finding {
	return Finding{Outcome: Undecided, Wants: batches, What: doubt +
		", and the series that would settle that could not be run; mend any other failure, or raise race.Patience"}
}

// failed is a breach that shows in all of so many series.
func failed(example *record.Series, trials int, b breach) Finding {
	return Finding{Outcome: Fail, Broken: trials, Trials: trials, Example: example, What: b.what, Fix: b.fix}
}

// breach is what one series did wrong, with a fix if the rule's own does not fit.
// The zero value is no breach.
type breach struct{ what, fix string }

// when returns the breach if broken is true.
func when(broken bool, what string) breach {
	if broken {
		return breach{what: what}
	}
	return breach{}
}

// tally judges each series by itself. With none, the rule is undecided.
func tally(series record.List, examine func(*record.Series) breach) Finding {
	if len(series) == 0 {
		return notReached
	}
	f := Finding{Outcome: Pass, Trials: len(series)}
	for _, s := range series {
		b := examine(s)
		if b.what == "" {
			continue
		}
		if f.Outcome == Pass {
			f.Outcome, f.Example, f.What, f.Fix = Fail, s, b.what, b.fix
		}
		f.Broken, f.offenders = f.Broken+1, append(f.offenders, s)
	}
	return f
}

// gravest returns the first of the gravest findings. A pass counts all the trials.
func gravest(findings []Finding) Finding {
	worst := slices.MaxFunc(findings, func(a, b Finding) int { return cmp.Compare(a.Outcome, b.Outcome) })
	worst.Wants = nil
	trials := 0
	for _, f := range findings {
		trials += f.Trials
		if worst.Outcome == Undecided {
			worst.Wants = append(worst.Wants, f.Wants...)
		}
	}
	if worst.Outcome == Pass {
		worst.Trials = trials
	}
	return worst
}

// trouble describes a series that did not return, after a lead such as "after a success, ".
func (v view) trouble(lead string, s *record.Series) breach {
	if s.Trouble == "" {
		return breach{}
	}
	return breach{lead + v.name() + " " + string(s.Trouble), troubleFixes[s.Trouble]}
}

var troubleFixes = map[record.Trouble]string{
	record.Panicked: "see the stack; if it is in the jitter, whose range is zero or has overflowed, keep that positive",
	record.Exited:   "return an error; do not call t.Fatal, t.Skip or runtime.Goexit in the code that is checked",
	record.Outlasted: "see the stack; a timer that was stopped or has fired delivers nothing more, " +
		"so do not drain it, and Reset it for each wait",
	record.Deadlocked: "see the stack; release the lock on every way out, and do not take it twice",
	record.Spinning: "see the stack; block on a timer instead of polling, and mind that a bare break leaves " +
		"only the select; if the code is only slow, raise race.Patience",
}
