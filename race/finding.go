package race

import (
	"cmp"
	"fmt"
)

// finding is a rule's verdict before it is put into words.
type finding struct {
	outcome        Outcome
	broken, trials int
	what           string
	example        *record
	fix            string // if the rule's own does not fit
}

func unsure(why string) finding { return finding{outcome: Inconclusive, what: why} }

func (f finding) fixOr(usual string) string { return cmp.Or(f.fix, usual) }

// tally judges each record with breach, which says what is wrong or returns "".
// With no records the rule is inconclusive, for the reason given.
func tally(records []*record, ifNone string, breach func(*record) string) finding {
	if len(records) == 0 {
		return unsure(ifNone)
	}
	f := finding{outcome: Pass, trials: len(records)}
	for _, r := range records {
		what := breach(r)
		if what == "" {
			continue
		}
		if f.broken++; f.outcome == Pass {
			f.outcome, f.what, f.example = Fail, what, r
			f.fix = troubleFixes[r.trouble]
		}
	}
	return f
}

func when(broken bool, what string) string {
	if broken {
		return what
	}
	return ""
}

func troubleIn(r *record) string { return when(r.trouble != "", "the loop "+string(r.trouble)) }

func result(r *record) string {
	if r.err == nil {
		return "nil"
	}
	return fmt.Sprintf("%.120q", r.err)
}

var troubleFixes = map[trouble]string{
	panicked:  "see the stack; jitter panics when its range is zero or has overflowed, so keep the bound positive",
	outlasted: "see the stack; a timer that was stopped or has fired delivers nothing more, so do not drain it, and Reset it for each wait",
	spinning: "see the stack; block on a timer instead of polling, and mind that a bare break leaves only the select; " +
		"if the loop is only slow, raise race.Patience",
	stalled: "see the stack; a real socket, a held mutex, or a timer or channel made outside the call stops virtual time; " +
		"if the loop is only slow, raise race.Patience",
}

const notReached = "no series got that far; mend any other failure, see that the loop retries, " +
	"and build any budget or breaker inside the Loop function, so that earlier series cannot use it up"
