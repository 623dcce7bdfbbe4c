package gate

// Instructions are counted in rounds. In a round both sides run the same number of
// operations with the same random numbers, so code that did not change gives the same
// count twice, and one round clears it.
//
// If the counts differ, the cause may be luck: a change can alter which keys of a map
// collide, or whether a run ends just before a buffer is flushed. So later rounds have
// other seeds and other lengths, and their rises give a confidence interval:
//
//	+3.0% +3.0% +3.0%         3.0% ± 0.0%    wholly above the allowance of 2%: regressed
//	+0.9% +1.0% +0.9% +0.9%   0.9% ± 0.3%    wholly below it: passes
//	+4.1% -2.7% +0.6% ...     0.3% ± 4.5%    even after ten rounds: passes, and is called noisy
//
// This is not noise.go's band, because these samples come in pairs and stray both ways.

import (
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/aclements/go-moremath/stats"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
)

// InstructionsUnit is the unit of the gate's own count of instructions.
const InstructionsUnit = "instructions/op"

// ValgrindSlowdown is about how many times longer an operation takes while it is counted.
const ValgrindSlowdown = 100

// Shares of the base's count.
const (
	instructionAllowance = 0.02  // a rise of more fails
	finestMargin         = 0.01  // no resolution is stated that is closer to the allowance
	sameWork             = 0.005 // a first round in which less moved needs no second
)

const (
	roundConfidence = 0.999
	// Two rounds can agree by chance, so a rise must show in a third.
	fewestRoundsOfARise   = 3
	roundsAgainstAStray   = 3
	mostInstructionRounds = 10
	// The first round counts for about this long, unless the user asks for more.
	firstRound = 50 * time.Millisecond
)

// Instructions is the evidence about a benchmark's CPU work.
type Instructions struct {
	Rounds []Round
	// NotCounted says why no more rounds can be had.
	NotCounted string
	Sites      []allocsite.Site // the lines behind a rise, which decide nothing
}

// Round is each side's instructions per operation.
type Round struct {
	Old, New float64
	Moved    float64 // the sum of every function's rise or fall
	InMaps   float64 // the part of the rise that is in the runtime's maps
}

// NextRound returns the operations of the round that a benchmark's verdict still
// needs, or 0 if it needs none.
func NextRound(c *Counted, policy Policy, effort Effort) int {
	in := c.Instructions
	if !c.needsCounts(policy) || in.NotCounted != "" || in.estimate(policy.Tolerance).status != "" {
		return 0
	}
	return RoundLength(c.pace(), len(in.Rounds), effort)
}

// RoundLength returns the operations of a round, given how many came before it.
func RoundLength(pace time.Duration, round int, effort Effort) int {
	// A power of two is the same in most runs of the gate, whatever the clock says.
	pace = 1 << bits.Len64(uint64(max(pace, quickestPace)))
	length := float64(max(effort.Time, firstRound)/ValgrindSlowdown) * (1 + 0.37*float64(round))
	return max(int(length/float64(pace)), effort.Iterations, 1)
}

// InstructionsRose reports whether the rounds prove a rise.
func InstructionsRose(c *Counted, policy Policy) bool {
	return c.Instructions.estimate(policy.Tolerance).status == Regressed
}

// estimate is what the rounds show, in shares of the base's count.
type estimate struct {
	status         Status // empty, while more rounds are needed
	rise, interval float64
	resolution     float64 // a rise that is sure to fail
	noisy          bool    // so the resolution is not the finest
}

func (in Instructions) estimate(tolerance float64) (e estimate) {
	rounds, allowed := len(in.Rounds), max(instructionAllowance, tolerance)
	rises := each(in.Rounds, Round.rise)
	moved := func(r Round) bool { return r.share(r.Moved) > sameWork }
	switch {
	// Alone, a stray in the first round would keep the interval wide through all the others.
	case rounds == 1 && !moved(in.Rounds[0]), rounds > roundsAgainstAStray && !slices.ContainsFunc(in.Rounds[1:], moved):
		return estimate{status: Unchanged, rise: rises[rounds-1], resolution: allowed + finestMargin}
	case rounds < 2:
		return e
	}
	mean, low, high := stats.MeanCI(rises, roundConfidence)
	width, last := high-low, rounds >= mostInstructionRounds
	e = estimate{rise: mean, interval: width / 2, resolution: allowed + finestMargin, noisy: width > finestMargin}
	if e.noisy {
		// For its whole interval to clear the allowance, a rise must be one width above it. The
		// next run's interval may be twice as wide.
		e.resolution = allowed + 2*width
	}
	if e.noisy && !last { // Every round is another chance to be fooled, so ask for twice as much.
		low, high = mean-width, mean+width
	}
	switch {
	case low > allowed && rounds >= in.roundsOfARise(allowed), last && mean > allowed && in.roseWithTheSameLuck(allowed):
		e.status = Regressed
	case high < 0 && mean < -allowed:
		e.status = Improved
	case high <= allowed && (!e.noisy || last):
		e.status = Unchanged
	case last:
		e.status = Unsteady
	}
	return e
}

// roundsOfARise is wary of a rise that needs the maps to be one. A key collides or it
// does not, so a few rounds can have just the same bad luck, and seem to have no noise.
func (in Instructions) roundsOfARise(allowed float64) int {
	if slices.ContainsFunc(in.Rounds, func(r Round) bool { return r.share(r.New-r.Old-r.InMaps) <= allowed }) {
		return mostInstructionRounds
	}
	return fewestRoundsOfARise
}

// roseWithTheSameLuck judges by the rounds in which both sides' maps did the same work, if
// at least half did. A key that is an address, as a reflect.Type is, differs between two
// builds. So a seed can suit one side alone, and widen the interval around a steady rise.
func (in Instructions) roseWithTheSameLuck(allowed float64) bool {
	fair := slices.DeleteFunc(slices.Clone(in.Rounds), func(r Round) bool { return r.share(math.Abs(r.InMaps)) > sameWork })
	if 2*len(fair) < len(in.Rounds) {
		return false
	}
	_, low, _ := stats.MeanCI(each(fair, Round.rise), roundConfidence)
	return low > allowed
}

func (r Round) rise() float64 { return r.share(r.New - r.Old) }

// An empty loop may count nothing at all.
func (r Round) share(instructions float64) float64 { return instructions / max(r.Old, 1) }

// addInstructions gives the row a measure, or the verdict a gap.
func (j *judge) addInstructions(row *Row, in Instructions) {
	e := in.estimate(j.policy.Tolerance)
	if in.NotCounted != "" {
		j.Gaps = append(j.Gaps, Gap{What: "the instructions of " + row.New.FullName(), Why: in.NotCounted})
		return
	}
	if len(in.Rounds) == 0 {
		return
	}
	if e.status == "" {
		j.problem("", 0, "the instructions of %s were not counted to the end", row.New.FullName())
		return
	}
	m := Measure{Unit: countedPrefix + InstructionsUnit, Status: e.status, exact: true}
	old := stats.Mean(each(in.Rounds, func(r Round) float64 { return r.Old }))
	current := old + e.rise*max(old, 1)
	m.Old, m.New = RoundInstructions(old), RoundInstructions(current)
	// Another machine or patch release counts a little differently, so a ceiling leaves the allowance.
	m.AtMost, m.AtLeast = math.Ceil(current*(1+instructionAllowance)), current-e.interval*old
	row.Measures, row.InstructionResolution, row.NoisyInstructions = append(row.Measures, m), e.resolution, e.noisy
	row.Sites = allocsite.Join(row.Sites, in.Sites)
}

// RoundInstructions drops digits that mean nothing.
func RoundInstructions(n float64) float64 {
	if math.Abs(n) >= 100 {
		return math.Round(n)
	}
	return math.Round(n*10) / 10
}
