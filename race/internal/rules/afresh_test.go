package rules_test

import (
	"testing"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

func TestAttemptStartsAfresh(t *testing.T) {
	dead := func(n int) func(*record.Series) { return func(s *record.Series) { s.DeadStarts = n } }
	trial := play(record.Slow).with(func(s *record.Series) { s.Heeds = true }).fail().
		withLast(func(a *record.Attempt) { a.CutShort = true }).wait(time.Second).givesUpAfter()
	twice := trial.with(dead(2))

	checkRule(t, "attempt-starts-afresh", []example{
		{"none starts so", loop(long, trial), passes},
		{"one does, as its budget ends", loop(long, trial.with(dead(1))), passes},
		{"two do", loop(long, twice), undecided("always or by chance").wanting(twice.series.Times(15))},
		{"two do by chance", loop(long, twice.times(15), trial), passes},
		{"two always do", loop(long, twice.times(16)), fails("2 attempt(s) started on a context that had ended")},
		{"its only retry does", loop(play(record.Long).givesUpAfter(time.Second), trial.with(dead(1)).times(16)),
			fails("1 attempt(s) started")},
		{"very many quick ones do", loop(play(record.Long).givesUpAfter(repeated(70, 1)...).with(dead(64))),
			fails("64 attempt(s) started")},
		{"no slow attempt was tried", loop(long), notReached},
	})
}
