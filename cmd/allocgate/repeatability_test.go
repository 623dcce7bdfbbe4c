package main

import (
	"encoding/json"
	"flag"
	"math"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
)

var (
	repeatRuns = flag.Int("repeatability.runs", 0, "gate the standard library's benchmarks `n` times unchanged, and n times with a planted rise")
	repeatFile = flag.String("repeatability.record", "", "write what happened to `file`")
)

const (
	plantedRise = 0.03
	// A turn of Spin is a decrement, a test and a jump.
	instructionsOfATurn = 3
)

// repeatability is the form of results/instructions-gate.json.
type repeatability struct {
	Go, Valgrind  string
	Runs          int
	UnchangedPass int
	Benchmarks    map[string]*repeated
}

// repeated is what became of one benchmark. Its moves and rises are in percent.
type repeated struct {
	Instructions float64
	// Of the unchanged runs: how many promised to fail the planted rise, and the most that the sides differed.
	Promised int
	Moved    float64
	// Of the runs with the planted rise: how many failed, how many passed against their own promise, and the least rise.
	Failed, BrokePromise int
	Rise                 float64
}

// instructionRow is a benchmark of a JSON report.
type instructionRow struct {
	Name                  string
	Measures              []gate.Measure
	InstructionResolution float64
}

func (row instructionRow) instructions() (m gate.Measure, percent float64) {
	for _, m = range row.Measures {
		if strings.HasSuffix(m.Unit, gate.InstructionsUnit) {
			return m, math.Round(1e4*(m.New/m.Old-1)) / 100
		}
	}
	return gate.Measure{}, 0
}

func (row instructionRow) promises() bool {
	return row.InstructionResolution > 0 && row.InstructionResolution <= plantedRise
}

func TestRepeatability(t *testing.T) {
	if *repeatRuns == 0 {
		t.Skip("each pair of runs takes about a minute: give -repeatability.runs")
	}
	r := newValgrindRepo(t)
	r.copyStandardBenchmarks()
	r.plant(nil)
	r.commit()
	record := repeatability{Go: runtime.Version(), Valgrind: strings.TrimSpace(r.output("valgrind", "--version")), Benchmarks: map[string]*repeated{}}
	turns := map[string]int{}
	for record.Runs < *repeatRuns {
		record.Runs++
		// The gate does not count a tree that is the same as its base. This moves the code and the data.
		r.plant(map[string]int{strings.Repeat("x", 100*record.Runs): 0})
		verdict, rows := r.countInstructions()
		if verdict == gate.Pass {
			record.UnchangedPass++
		}
		for _, row := range rows {
			m, moved := row.instructions()
			if record.Runs == 1 {
				record.Benchmarks[row.Name] = &repeated{Instructions: m.Old, Rise: math.MaxInt}
				turns[strings.TrimSuffix(row.Name, "-2")] = int(math.Ceil(plantedRise * m.Old / instructionsOfATurn))
			}
			b := record.Benchmarks[row.Name]
			if b.Moved = max(b.Moved, math.Abs(moved)); row.promises() {
				b.Promised++
			}
		}

		r.plant(turns)
		_, rows = r.countInstructions()
		for _, row := range rows {
			m, rise := row.instructions()
			b := record.Benchmarks[row.Name]
			if b.Rise = min(b.Rise, rise); m.Status == gate.Regressed {
				b.Failed++
			} else if row.promises() {
				b.BrokePromise++
			}
		}
		record.save(t)
	}
	record.check(t)
}

// countInstructions keeps the samples of allocations short, which leaves those of instructions as they are.
func (r *repo) countInstructions() (gate.Outcome, []instructionRow) {
	out, _ := r.allocgate(quick + " -instructions -profile-time 0 -format json").Output() // The report has the verdict.
	var report struct {
		Verdict    gate.Outcome
		Benchmarks []instructionRow
	}
	if err := json.Unmarshal(out, &report); err != nil || report.Verdict == gate.Unusable {
		r.Fatalf("%v\n%s", err, out)
	}
	return report.Verdict, report.Benchmarks
}

func (record repeatability) save(t *testing.T) {
	text, err := json.MarshalIndent(record, "", "\t")
	if err == nil && *repeatFile != "" {
		err = os.WriteFile(*repeatFile, append(text, '\n'), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func (record repeatability) check(t *testing.T) {
	if record.UnchangedPass < record.Runs {
		t.Errorf("unchanged code passed %d runs of %d", record.UnchangedPass, record.Runs)
	}
	promised := 0
	for name, b := range record.Benchmarks {
		if b.Promised == record.Runs {
			promised++
		}
		if b.BrokePromise > 0 || b.Promised == record.Runs && b.Failed < record.Runs {
			t.Errorf("%s passed with a rise that was promised to fail: %+v", name, *b)
		}
	}
	if promised < 25 {
		t.Errorf("a resolution of 3%% was always promised for only %d of %d benchmarks", promised, len(record.Benchmarks))
	}
}
