package gatereport

import (
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
	"github.com/retrylab/retrylab/internal/benchlog"
)

// formatVersion changes only if a field is removed or changes its meaning.
const formatVersion = 1

type jsonReport struct {
	FormatVersion int                 `json:"formatVersion"`
	Verdict       gate.Outcome        `json:"verdict"`
	Problems      []*benchlog.Problem `json:"problems"`
	Benchmarks    []jsonBenchmark     `json:"benchmarks"`
	Gaps          []gate.Gap          `json:"notGated,omitempty"`
	Base          string              `json:"base,omitempty"`
	Notes         []string            `json:"notes,omitempty"`
	Command       string              `json:"command"`
}

type jsonBenchmark struct {
	Package    string           `json:"package"`
	Name       string           `json:"name"`
	OldName    string           `json:"oldName,omitempty"`
	Platform   string           `json:"platform,omitempty"`
	Status     gate.Status      `json:"status"`
	Reason     string           `json:"reason,omitempty"`
	Measures   []gate.Measure   `json:"measures,omitempty"`
	Sites      []allocsite.Site `json:"sites,omitempty"`
	Resolution float64          `json:"resolution,omitempty"`
	SameInputs bool             `json:"sameInputs,omitempty"`
	Background bool             `json:"background,omitempty"`
	MaybeSetUp bool             `json:"maybeSetUp,omitempty"`
}

// Package json leaves these as they are, and a terminal or GitHub Actions would act on them.
var active = regexp.MustCompile(`[\x{7f}-\x{9f}]|##\[`)

// JSON returns the report for programs, with every benchmark in it.
func (r Report) JSON() (string, error) {
	out := jsonReport{
		FormatVersion: formatVersion, Verdict: r.Outcome(), Problems: append([]*benchlog.Problem{}, r.Problems...),
		Benchmarks: make([]jsonBenchmark, 0, len(r.Rows)), Gaps: r.Gaps, Base: r.Base, Notes: r.Notes,
		Command: r.Command,
	}
	for _, row := range r.byUrgency() {
		b := jsonBenchmark{
			Package: row.Benchmark().Package, Name: row.Benchmark().Name, Platform: row.Platform,
			Status: row.Status, Reason: row.Reason, Measures: row.Measures, Sites: row.Sites,
			Resolution: row.Resolution,
			SameInputs: row.SameInputs, Background: row.Background, MaybeSetUp: row.MaybeSetUp,
		}
		if row.Old != nil && row.Old.Name != b.Name {
			b.OldName = row.Old.Name
		}
		out.Benchmarks = append(out.Benchmarks, b)
	}
	text, err := json.Marshal(out)
	return active.ReplaceAllStringFunc(string(text), func(match string) string {
		runes := []rune(match)
		return fmt.Sprintf(`\u%04x%s`, runes[0], string(runes[1:]))
	}) + "\n", err
}
