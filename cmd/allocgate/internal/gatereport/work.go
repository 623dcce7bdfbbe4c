package gatereport

// These are the report's words for instructions and for time.

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
)

func (r Report) countedInstructions() bool {
	return r.count(func(row *gate.Row) bool { return row.InstructionResolution > 0 }) > 0
}

func (r Report) whatWasGated() string {
	if r.countedInstructions() {
		return "allocation or instruction"
	}
	return "allocation"
}

func (r Report) whatRose() string {
	var kinds []string
	for _, row := range r.Rows {
		for _, m := range row.Deciding() {
			switch {
			case row.Status != gate.Regressed || m.Status != gate.Regressed:
			case m.Unit == gate.InstructionsUnit:
				kinds = append(kinds, "instruction")
			default:
				kinds = append(kinds, "allocation")
			}
		}
	}
	slices.Sort(kinds)
	return strings.Join(slices.Compact(kinds), " and ")
}

func verbFor(sites ...*site) string {
	if slices.ContainsFunc(sites, func(s *site) bool { return s.InFunction > 0 && !s.allocates() }) {
		return "cost"
	}
	return "allocate"
}

func (s *site) instructions() string {
	amount := signed(gate.RoundInstructions(s.PerOp.Instructions)) + " " + gate.InstructionsUnit
	if math.Abs(s.InFunction-s.PerOp.Instructions) > s.InFunction/10 {
		amount += " (" + signed(gate.RoundInstructions(s.InFunction)) + " in the function)"
	}
	return amount
}

// instructionResolutions names each benchmark that falls short of the finest.
func (r Report) instructionResolutions() (lines []string) {
	steady, resolution := 0, 0.0
	for _, row := range r.Rows {
		switch {
		case row.NoisyInstructions && row.Status != gate.Unchanged && row.Status != gate.Unsteady: // Its rounds ended early.
		case row.NoisyInstructions:
			lines = append(lines, fmt.Sprintf("The instructions of %s are noisy: only a rise of %s is sure to fail.",
				nameOf(row), percentUp(row.InstructionResolution)))
		case row.InstructionResolution > 0:
			steady, resolution = steady+1, row.InstructionResolution
		}
	}
	if steady > 0 {
		lines = slices.Insert(lines, 0, fmt.Sprintf("Resolution of instructions for %d benchmark(s): a rise of %s.", steady, percentUp(resolution)))
	}
	return lines
}

// percentUp rounds up, so that it never claims more than the number does.
func percentUp(share float64) string { return number(math.Ceil(1000*share-1e-6)/10) + "%" }

func (r Report) slower() section {
	s := section{title: "Slower in paired timing, which never gates:"}
	for _, row := range r.Rows {
		if t := row.Slower; t != nil {
			s.items = append(s.items, fmt.Sprintf("%s takes %.2f times as long (95%% interval %.2f to %.2f, %d pairs)",
				nameOf(row), t.Ratio, t.Low, t.High, t.Pairs))
		}
	}
	return s
}
