package benchrun

import (
	"slices"
	"time"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
)

// benchmark turns events into the gate's evidence.
type benchmark struct {
	gate.Counted
	ids        both[string]
	profiles   both[[]allocsite.Round]
	background allocsite.Background
}

func (b *benchmark) counts(side int) **gate.Counts { return both[**gate.Counts]{&b.Old, &b.New}[side] }

// stepsFor returns one step for each process. Each run of a round starts afresh, so
// that what earlier runs left behind is the same in the short run and the long one.
func (b *benchmark) stepsFor(next gate.Step) []step {
	if next.Stage == gate.Recount {
		return []step{{Kind: toRecount, N: next.N, Times: next.Times}}
	}
	profile := next.Stage == gate.Profile
	steps := slices.Repeat(round(next.N, profile), next.Times)
	if pause := b.pauseFor(next); pause > 0 {
		steps = append(steps, step{Kind: stoodStill, Time: pause, Profile: profile})
	}
	return steps
}

func round(n int, profile bool) []step {
	return []step{{Kind: ranShort, N: n, Profile: profile}, {Kind: ranLong, N: 2 * n, Profile: profile}}
}

// pauseFor returns how long a step watches the benchmark stand still. The first
// profile waits longer than any run took, so that it sees each goroutine that
// could have woken in one.
func (b *benchmark) pauseFor(next gate.Step) time.Duration {
	switch {
	case next.Stage == gate.Confirm && b.New.Rounds == nil:
		return 20 * time.Millisecond
	case next.Stage == gate.Profile && b.New.Profiled == nil:
		return min(max(2*b.New.Rounds[0].Long.Time, 100*time.Millisecond), 2*time.Second)
	}
	return 0
}

func (b *benchmark) record(stage gate.Stage, results both[events]) {
	if stage == gate.Profile {
		b.recordProfiles(results)
		return
	}
	for i, all := range results {
		counts := *b.counts(i)
		if counts == nil {
			continue
		}
		for _, e := range all {
			switch e.Kind {
			case ranOnce:
				counts.Once, counts.Runs, counts.Recounted = e.run(), nil, stage == gate.Recount
			case ranCounted:
				counts.Runs = append(counts.Runs, e.run())
			case ranShort:
				counts.Rounds = append(counts.Rounds, gate.Round{Short: e.run()})
			case ranLong:
				counts.Rounds[len(counts.Rounds)-1].Long = e.run()
			case stoodStill:
				counts.IdleAllocs = e.Allocs
			}
		}
	}
}

func (b *benchmark) recordProfiles(results both[events]) {
	oldIdle, newIdle := results[base].ofKind(stoodStill), results[head].ofKind(stoodStill)
	if oldIdle != nil && newIdle != nil {
		b.background = allocsite.SharedBackground(oldIdle[0].allocated, newIdle[0].allocated)
	}
	n := results[head].ofKind(ranShort)[0].N
	for i, all := range results {
		counts := *b.counts(i)
		if counts.ProfiledN != n {
			counts.ProfiledN, counts.Profiled, b.profiles[i] = n, nil, nil
		}
		counts.Background = len(b.background) > 0
		for _, round := range all.profiledRounds() {
			foreground := round.Without(b.background)
			counts.Profiled = append(counts.Profiled, gate.Profiled{Total: round.Timed, Foreground: foreground.Timed})
			b.profiles[i] = append(b.profiles[i], foreground)
		}
	}
	b.Sites = allocsite.Compare(b.profiles[base], b.profiles[head], n)
}
