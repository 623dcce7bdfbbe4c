package story

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestAStoryThatDidNotHappenIsAnError(t *testing.T) {
	idle := Impl{New: func(time.Duration) Loop {
		return func(context.Context, func(context.Context) error) error { return nil }
	}}
	synctest.Test(t, func(t *testing.T) {
		for _, s := range All() {
			ctx, cancel := s.Context()
			if err := s.Series(ctx, Pooled())(); err != nil {
				t.Error(err)
			}
			if s.Series(ctx, idle)() == nil {
				t.Errorf("%s accepted a loop that does nothing", s.Name)
			}
			cancel()
		}
	})
}

func TestPairCancelsASteadyDrift(t *testing.T) {
	slowdown := 1.0
	costing := func(ns float64) Sampler {
		return func() (float64, error) {
			slowdown += 0.25
			return ns * slowdown, nil
		}
	}
	ours, theirs, err := pair(costing(103), costing(100))
	if ours/theirs != 1.03 || err != nil {
		t.Errorf("got %v over %v, and %v; want a ratio of 1.03", ours, theirs, err)
	}
}
