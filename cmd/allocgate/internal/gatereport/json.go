package gatereport

import (
	"encoding/json"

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
	Notes         []string            `json:"notes,omitempty"`
	Command       string              `json:"command"`
}

type jsonBenchmark struct {
	Package    string           `json:"package"`
	Name       string           `json:"name"`
	OldName    string           `json:"oldName,omitempty"`
	Status     gate.Status      `json:"status"`
	Measures   []gate.Measure   `json:"measures,omitempty"`
	Sites      []allocsite.Site `json:"sites,omitempty"`
	Resolution float64          `json:"resolution,omitempty"`
}

// JSON returns the report for programs, with every benchmark in it.
func (r Report) JSON() (string, error) {
	out := jsonReport{formatVersion, r.Outcome(), append([]*benchlog.Problem{}, r.Problems...), []jsonBenchmark{}, r.Notes, r.Command}
	for _, row := range r.byUrgency() {
		b := jsonBenchmark{row.Benchmark().Package, row.Benchmark().Name, "", row.Status, row.Measures, row.Sites, row.Resolution}
		if row.Old != nil && row.Old.Name != b.Name {
			b.OldName = row.Old.Name
		}
		out.Benchmarks = append(out.Benchmarks, b)
	}
	text, err := json.Marshal(out)
	return string(text) + "\n", err
}
