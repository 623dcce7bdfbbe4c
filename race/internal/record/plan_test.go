package record

import (
	"reflect"
	"testing"
)

func TestHowTheContextEnds(t *testing.T) {
	const cancel, deadline = "context canceled", "context deadline exceeded"
	for _, c := range []struct {
		experiment  Experiment
		hasDeadline bool
		text        string
	}{
		{CancelInWait, false, cancel},
		{TieByClock, false, cancel},
		{DeadlineInAttempt, true, deadline},
		{DeadlineInWait, true, deadline},
		{TieByDeadline, true, deadline},
		{TieByExpiry, false, deadline},
	} {
		if p := (Plan{Experiment: c.experiment}); p.HasDeadline() != c.hasDeadline || p.EndText() != c.text {
			t.Errorf("%s: got a deadline: %t, and %q", c.experiment, p.HasDeadline(), p.EndText())
		}
	}
}

func TestTimes(t *testing.T) {
	p := Plan{Experiment: Sample}
	for n, want := range map[int][]Batch{-1: {}, 0: {}, 2: {{p}, {p}}} {
		if got := p.Times(n); !reflect.DeepEqual(got, want) {
			t.Errorf("Times(%d) = %v", n, got)
		}
	}
}
