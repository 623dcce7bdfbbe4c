package allocsite

import "maps"

// Run is one run of a benchmark.
type Run struct {
	Profile Profile
	Timed   Amount // in all, while the timer ran
}

// Round is one measurement of a benchmark, per operation.
type Round struct {
	PerOp Profile
	Timed Amount
}

// NewRound takes the runs of n and of 2n iterations.
func NewRound(short, long Run, n int) Round {
	perOp := func(short, long Amount) Amount {
		return Amount{(long.Allocs - short.Allocs) / float64(n), (long.Bytes - short.Bytes) / float64(n)}
	}
	r := Round{Profile{}, perOp(short.Timed, long.Timed)}
	for _, p := range []Profile{short.Profile, long.Profile} {
		for o := range p {
			r.PerOp[o] = perOp(short.Profile[o], long.Profile[o])
		}
	}
	return r
}

// Background is the lines that allocate while a benchmark stands still. They are
// known by their text, so that they are the same on both sides after a move.
type Background map[[4]string]bool

func backgroundKey(o Origin) [4]string {
	return [4]string{o.Function, o.Source, o.Caller.Function, o.Caller.Source}
}

// SharedBackground returns the lines that are in both sides' idle profiles.
func SharedBackground(oldIdle, newIdle Profile) Background {
	old, shared := Background{}, Background{}
	for o := range oldIdle {
		old[backgroundKey(o)] = true
	}
	for o := range newIdle {
		if key := backgroundKey(o); old[key] {
			shared[key] = true
		}
	}
	return shared
}

// Without returns the round with the background's lines left out. If there are
// any, the runtime's totals cannot be used, so the other lines' sum stands in.
func (r Round) Without(background Background) Round {
	if len(background) == 0 {
		return r
	}
	rest := Round{PerOp: maps.Clone(r.PerOp)}
	maps.DeleteFunc(rest.PerOp, func(o Origin, _ Amount) bool { return background[backgroundKey(o)] })
	for _, a := range rest.PerOp {
		rest.Timed = rest.Timed.plus(a, 1)
	}
	return rest
}
