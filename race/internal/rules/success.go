package rules

import (
	"fmt"

	"github.com/retrylab/retrylab/race/internal/record"
)

func stopsOnSuccess(v view) Finding {
	if first := v.first(); !attempted(first) {
		return failed(first, 1, breach{"the loop never calls op", "call op at least once on a live context"})
	}
	if v.Intent.Consumer {
		return consumerGoesOn
	}
	// For a panic, sane-waits answers.
	successes := v.series.Where(func(s *record.Series) bool { return s.Succeeded() && s.Trouble != record.Panicked })
	return tally(successes, v.afterSuccess)
}

var consumerGoesOn = notApplicable("a consumer is meant to go on after a success")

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
