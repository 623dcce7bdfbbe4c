package rules

import (
	"fmt"
	"slices"

	"github.com/retrylab/retrylab/race/internal/record"
)

func noAttemptOnEndedContext(v view) Finding {
	return tally(v.series.Of(record.CancelBeforeStart), func(s *record.Series) breach {
		return when(attempted(s), "op was called on a context that had ended before the loop began")
	})
}

func cancelOutranksResult(v view) Finding {
	return tally(v.series.Of(record.CancelInAttempt).Where((*record.Series).HeldBack), func(s *record.Series) breach {
		return breach{what: v.hidesCancel(s).what}
	})
}

func exactContextError(v view) Finding {
	return tally(v.series.Where(v.wasCutShort), func(s *record.Series) breach {
		return when(!s.Result.IsContextError,
			fmt.Sprintf("the loop returned %v (%s), not ctx.Err() itself", s.Result, s.Result.Type))
	})
}

func sameContext(v view) Finding {
	return tally(v.series.Where(attempted), func(s *record.Series) breach {
		other := slices.ContainsFunc(s.Attempts, func(a record.Attempt) bool { return a.OtherContext })
		return when(other, "op got a context other than the caller's")
	})
}
