package rules

import (
	"fmt"

	"github.com/retrylab/retrylab/race/internal/record"
)

// Once this timeout has run out, every later attempt fails before it has begun:
//
//	for range 5 {
//		ctx, cancel = context.WithTimeout(ctx, time.Second) // a child of the last attempt's
//
// One such attempt proves nothing, since a loop's own budget may end just as its timer
// does. So it takes several, or every retry, and chance is ruled out by repeating.

func attemptStartsAfresh(v view) Finding {
	const repeats = 16
	tell := func(s *record.Series) breach {
		return breach{what: fmt.Sprintf("%d attempt(s) started on a context that had ended, while the caller's was live",
			s.DeadStarts)}
	}
	if first := v.usual(); first.DeadStarts >= record.CoinTosses {
		return failed(upTo(first, len(first.Attempts)-first.DeadStarts+1), 1, tell(first))
	}
	trials := v.series.Of(record.Slow).Where(func(s *record.Series) bool { return s.Heeds && attempted(s) })
	keptStarting := func(s *record.Series) bool {
		onlyRetry := v.usual().GaveUp() && len(v.usual().Attempts) <= 2
		return s.DeadStarts >= 2 || s.DeadStarts == 1 && onlyRetry && s.Attempts[0].CutShort
	}
	for _, s := range trials.Where(keptStarting) {
		if wants := v.missing(repeats, s.Plan); len(wants) > 0 {
			return wanting(wants, "attempts started on an ended context, always or by chance")
		}
		if v.series.Following(s.Plan).All(keptStarting) {
			return failed(s, repeats, tell(s))
		}
	}
	if len(trials) == 0 || !v.usual().Retried() {
		return notReached
	}
	return Finding{Outcome: Pass, Trials: len(trials)}
}
