package gate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchlog"
)

// Outcome is the verdict in one word.
type Outcome string

// The outcomes.
const (
	Pass       Outcome = "pass"
	Regression Outcome = "regression"
	Unusable   Outcome = "unusable"
)

// Status is what became of a benchmark, or of one of its units.
type Status string

// The statuses.
const (
	Regressed Status = "regressed"
	Missing   Status = "missing"
	Accepted  Status = "accepted" // regressed, and a line of the accept file says why
	Removed   Status = "removed"  // missing, and allowed to be
	Improved  Status = "improved"
	Unsteady  Status = "unsteady"
	SetUp     Status = "set-up" // a rise that does not come from the operation
	Added     Status = "new"
	NotGated  Status = "not-gated"
	Unchanged Status = "unchanged"
)

var byUrgency = []Status{Regressed, Missing, Accepted, Removed, Improved, Unsteady, SetUp, Added, NotGated, Unchanged}

// Rank orders the statuses. The most pressing has the lowest.
func (s Status) Rank() int { return slices.Index(byUrgency, s) }

// Verdict is the result of a comparison.
type Verdict struct {
	Problems []*benchlog.Problem
	Rows     []*Row
	Gaps     []Gap
	Unused   []Acceptance // these match no rise and no removal
}

// Row is one benchmark. Old or New is nil if that side lacks it.
type Row struct {
	Old, New *benchlog.Benchmark
	Status   Status
	Measures []Measure
	Platform string           // set if a log holds several
	Reason   string           // from the accept file
	AnyRise  bool             // that line has no bound
	Sites    []allocsite.Site // the lines behind a rise
	Edit     *Edit            // set if the benchmark itself was edited
	// Offer is the line that would accept the row, if it needs one. Exceeds is the
	// number of a line that names the row, and allows less than happened.
	Offer   string
	Exceeds int
	// Resolution is a rise in allocations per operation that would have failed.
	// It is 0 unless the gate counted the benchmark itself.
	Resolution float64
	// InstructionResolution is the same for instructions, as a share of their number.
	InstructionResolution float64
	NoisyInstructions     bool // so it is coarser than promised
	// Slower is set if paired timing showed that. It decides nothing.
	Slower     *Slowdown
	SameInputs bool // nothing that it depends on changed, so it was not counted
	Background bool // what background goroutines allocate was left out
	// MaybeSetUp says that the logs' rise could be set-up, spread over fewer iterations.
	MaybeSetUp bool
	// MayFollowIterations says that it could be work that grows with the iterations.
	MayFollowIterations bool
	// LinesOverBudget says that naming the lines would have taken too long.
	LinesOverBudget bool

	packageName string
	suffix      string // -GOMAXPROCS, if the name is known to end in it
	baseFails   string
}

// Measure is a unit that both sides report.
type Measure struct {
	Unit   string  `json:"unit"`
	Old    float64 `json:"old"`
	New    float64 `json:"new"`
	Status Status  `json:"status"`

	// Noise aside, New is between these. An offered line has AtMost for its ceiling,
	// and a ceiling is broken once AtLeast is past it.
	AtLeast float64 `json:"-"`
	AtMost  float64 `json:"-"`
	// The samples for benchstat, if the gate took them itself.
	OldSamples []float64 `json:"-"`
	NewSamples []float64 `json:"-"`

	exact bool // it stands for the rounded column of the same unit
}

// Deciding returns the gated measures as people read them: each unit once, under its
// plain name, and exact if the gate counted it.
func (r *Row) Deciding() (measures []Measure) {
	for _, m := range r.Measures {
		if m.exact {
			m.Unit = strings.TrimPrefix(m.Unit, countedPrefix)
			if column := r.measure(m.Unit); column != nil && column.Status == SetUp && m.Status == Unchanged {
				m = *column
			}
		} else if m.Status == NotGated || r.measure(countedPrefix+m.Unit) != nil {
			continue
		}
		measures = append(measures, m)
	}
	slices.SortStableFunc(measures, func(a, b Measure) int { return ByUnit(a.Unit, b.Unit) })
	return measures
}

// ByUnit puts allocs/op first, and then B/op.
func ByUnit(a, b string) int {
	rank := func(unit string) int { return slices.Index([]string{benchlog.BytesUnit, benchlog.AllocsUnit}, unit) }
	return cmp.Or(rank(b)-rank(a), cmp.Compare(a, b))
}

// Benchmark returns the new side, or the old if there is no new.
func (r *Row) Benchmark() *benchlog.Benchmark {
	if r.New != nil {
		return r.New
	}
	return r.Old
}

// Gated reports whether a rise in the row would have failed the gate.
func (r *Row) Gated() bool {
	return r.SameInputs || slices.ContainsFunc(r.Measures, func(m Measure) bool { return m.Status != NotGated })
}

// Outcome puts unusable evidence above a regression.
func (v *Verdict) Outcome() Outcome {
	switch {
	case len(v.Problems) > 0:
		return Unusable
	case slices.ContainsFunc(v.Rows, func(r *Row) bool { return r.Status == Regressed }):
		return Regression
	}
	return Pass
}
