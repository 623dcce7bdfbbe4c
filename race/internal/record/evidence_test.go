package record

import (
	"slices"
	"testing"
)

type failure string

func (f failure) String() string { return string(f) }

func TestUnionRunsWhatBothWantOnce(t *testing.T) {
	a, b := Plan{N: 1}, Plan{N: 2}
	got := Union(slices.Concat(a.Times(2), b.Times(1)), slices.Concat(a.Times(1), b.Times(3)))
	if want := slices.Concat(a.Times(2), b.Times(3)); !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestListFilters(t *testing.T) {
	long := &Series{Plan: Plan{Experiment: Long}, Returned: true}
	cancelled := &Series{Plan: Plan{Experiment: CancelInWait, N: 2}, Ended: true}
	refused := &Series{Plan: Plan{Experiment: Slow, Failure: failure("busy")}, Returned: true}
	all := List{long, cancelled, refused}
	for name, c := range map[string]struct{ got, want List }{
		"Of":       {all.Of(Slow, Long), List{long, refused}},
		"Of none":  {all.Of(), nil},
		"At":       {all.At(2), List{cancelled}},
		"Under":    {all.Under(failure("busy")), List{refused}},
		"Ended":    {all.Ended(), List{cancelled}},
		"Returned": {all.Returned(), List{long, refused}},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestListQuantifiers(t *testing.T) {
	yes, no := run(0, 1), run(0)
	for _, c := range []struct {
		list        List
		count       int
		some, every bool
	}{
		{nil, 0, false, true},
		{List{no}, 0, false, false},
		{List{no, yes}, 1, true, false},
		{List{yes, yes}, 2, true, true},
	} {
		retried := (*Series).Retried
		count, some, every := c.list.Count(retried), c.list.Any(retried), c.list.All(retried)
		if count != c.count || some != c.some || every != c.every {
			t.Errorf("%d of %d: got Count %d, Any %t, All %t", c.count, len(c.list), count, some, every)
		}
	}
}

func TestShapeIsOfControlRunsUnderOneFailure(t *testing.T) {
	lost := failure("lost")
	e := Evidence{Probed: map[Failure][]int{lost: {1}}, Series: List{
		{Plan: Plan{Experiment: Long, Failure: lost}, Attempts: failedAt(0, 2)},
		{Plan: Plan{Experiment: Control, Failure: lost}, Attempts: failedAt(0, 3)},
		{Plan: Plan{Experiment: Slow, Failure: lost}, Attempts: failedAt(0, 1)},
		{Plan: Plan{Experiment: Control, Failure: failure("busy")}, Attempts: failedAt(0, 9)},
	}}
	if got, want := e.Shape(lost).Waits, []Wait{{N: 1, Shortest: 2, Longest: 3}}; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
