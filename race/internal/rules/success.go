package rules

import (
	"fmt"

	"github.com/retrylab/retrylab/race/internal/record"
)

func stopsOnSuccess(v view) Finding {
	if first := v.first(); !attempted(first) {
		return failed(first, 1, breach{"the loop never calls op", "call op at least once on a live context"})
	}
	return tally(v.successes(), v.afterSuccess)
}

// successes leaves out a panic, for which sane-waits answers in a loop.
func (v view) successes() record.List {
	return v.series.Where(func(s *record.Series) bool {
		return s.Succeeded() && (s.Trouble != record.Panicked || v.Subject == record.Client)
	})
}

func (v view) afterSuccess(s *record.Series) breach {
	switch {
	case len(s.Attempts) > s.FirstSuccess():
		return breach{what: fmt.Sprintf("attempt %d followed a success", s.FirstSuccess()+1)}
	case s.Trouble != "":
		return v.trouble("after a success, ", s)
	case s.WaitAfterLast() > 0:
		return breach{what: fmt.Sprintf("%s waited %v after a success", v.name(), s.WaitAfterLast())}
	}
	return when(s.Result.Failed, fmt.Sprintf("%s returned %v after a success", v.name(), s.Result))
}

func clientStopsOnSuccess(v view) Finding {
	successes := v.successes()
	f := tally(successes, v.afterSuccess)
	if f.Outcome != Fail {
		return f
	}
	// A success ends when its body is sent, a moment after its headers.
	returnedBeforeBody := f.Example.Returned && f.Example.WaitAfterLast() < 0
	switch {
	case returnedBeforeBody:
		f.Fix = "read the winning body to its end before closing it, and before cancelling the attempt's context"
	case successes.All(rejectedTheBody):
		return undecided(fmt.Sprintf("the client returned %v after every 200, even a first; "+
			"if it needs a body of its own shape, supply that with race.ResponseBodies", f.Example.Result))
	}
	return f
}

// rejectedTheBody reports whether the client got a success whole, and returned an error at once.
func rejectedTheBody(s *record.Series) bool {
	failedAtOnce := s.Result.Failed && s.WaitAfterLast() == 0
	return failedAtOnce && len(s.Attempts) == s.FirstSuccess()
}
