package gatereport

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/exercised"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
)

// formatVersion changes only if a field is removed or changes its meaning.
const formatVersion = 1

// jsonEnding is the fields that follow the problems and the benchmarks.
type jsonEnding struct {
	Gaps    []gate.Gap        `json:"notGated,omitempty"`
	Base    string            `json:"base,omitempty"`
	OldGo   string            `json:"baseGo,omitempty"`
	NewGo   string            `json:"go,omitempty"`
	Changed []*exercised.Part `json:"changed,omitempty"`
	Notes   []string          `json:"notes,omitempty"`
	Command string            `json:"command"`
}

type jsonBenchmark struct {
	Package               string           `json:"package"`
	Name                  string           `json:"name"`
	OldName               string           `json:"oldName,omitempty"`
	Platform              string           `json:"platform,omitempty"`
	Status                gate.Status      `json:"status"`
	Reason                string           `json:"reason,omitempty"`
	Measures              []gate.Measure   `json:"measures,omitempty"`
	Sites                 []allocsite.Site `json:"sites,omitempty"`
	Resolution            float64          `json:"resolution,omitempty"`
	InstructionResolution float64          `json:"instructionResolution,omitempty"`
	Slower                *gate.Slowdown   `json:"slower,omitempty"`
	SameInputs            bool             `json:"sameInputs,omitempty"`
	Background            bool             `json:"background,omitempty"`
	MaybeSetUp            bool             `json:"maybeSetUp,omitempty"`
	Edit                  *gate.Edit       `json:"edit,omitempty"`
	Offer                 string           `json:"acceptLine,omitempty"`
}

// Package json leaves these as they are, and a terminal or GitHub Actions would act on them.
var active = regexp.MustCompile(`[\x{7f}-\x{9f}]|##\[`)

// WriteJSON writes the report for programs, with every benchmark in it. It encodes
// one at a time, because a million in one buffer take gigabytes.
func (r Report) WriteJSON(w io.Writer) error {
	out := bufio.NewWriter(w) // It keeps its first error for Flush.
	_, _ = fmt.Fprintf(out, `{"formatVersion":%d,"verdict":%q,"problems":[`, formatVersion, r.Outcome())
	if err := writeItems(out, r.Problems, inertJSON); err != nil {
		return err
	}
	_, _ = out.WriteString(`],"benchmarks":[`)
	if err := writeItems(out, r.byUrgency(), benchmarkJSON); err != nil {
		return err
	}
	ending, err := inertJSON(jsonEnding{r.Gaps, r.Base, r.OldGo, r.NewGo, r.Changed, r.Notes, r.Command})
	if err != nil {
		return err
	}
	_, _ = out.WriteString("]," + strings.TrimPrefix(ending, "{") + "\n")
	return out.Flush()
}

func writeItems[T any](out *bufio.Writer, items []T, encode func(T) (string, error)) error {
	separator := ""
	for _, item := range items {
		text, err := encode(item)
		if err != nil {
			return err
		}
		_, _ = out.WriteString(separator + text)
		separator = ","
	}
	return nil
}

func benchmarkJSON(row *gate.Row) (string, error) {
	b := jsonBenchmark{
		Package: row.Benchmark().Package, Name: row.Benchmark().Name, Platform: row.Platform,
		Status: row.Status, Reason: row.Reason, Measures: row.Measures, Sites: row.Sites,
		Resolution: row.Resolution, Edit: row.Edit, Offer: row.Offer,
		InstructionResolution: row.InstructionResolution, Slower: row.Slower,
		SameInputs: row.SameInputs, Background: row.Background, MaybeSetUp: row.MaybeSetUp,
	}
	if row.Old != nil && row.Old.Name != b.Name {
		b.OldName = row.Old.Name
	}
	return inertJSON(b)
}

func inertJSON[T any](value T) (string, error) {
	text, err := json.Marshal(value)
	return active.ReplaceAllStringFunc(string(text), func(match string) string {
		runes := []rune(match)
		return fmt.Sprintf(`\u%04x%s`, runes[0], string(runes[1:]))
	}), err
}
