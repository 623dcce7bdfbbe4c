package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/retrylab/retrylab/bench/survey/matrix"
	"github.com/retrylab/retrylab/internal/evidence"
	"github.com/retrylab/retrylab/internal/executor/stress"
)

const machineFile = "machine.txt"

// results is all the evidence. The templates read its exported names.
type results struct {
	Series, Survey, Paired, Scale, Late table
	Check, CheckRace, Gate, Vet         table

	Instructions  table
	Repeatability repeatability

	Stress    stress.Report
	Soak      evidence.Soak
	Libraries matrix.Libraries
	Clients   matrix.Clients
	Accuracy  accuracy
	Replays   replays

	ExecutorCatches evidence.ExecutorCatches
	LoopCatches     evidence.LoopCatches
	ClientCatches   evidence.ClientCatches

	Machine, CPU string
}

// benchmarks says where each file of benchmarks goes. The report only links to
// those that go nowhere, but they too must be of a run that passed.
func (r *results) benchmarks() map[string]*table {
	return map[string]*table{
		"series.txt":         &r.Series,
		"survey.txt":         &r.Survey,
		"paired.txt":         &r.Paired,
		"scale.txt":          &r.Scale,
		"late.txt":           &r.Late,
		"check.txt":          &r.Check,
		"check-race.txt":     &r.CheckRace,
		"contention.txt":     new(table),
		"allocgate.txt":      &r.Gate,
		"instructions.txt":   &r.Instructions,
		"retryvet-speed.txt": &r.Vet,
	}
}

func (r *results) records() []evidence.Record {
	return []evidence.Record{
		&r.Stress, &r.Soak, &r.Libraries, &r.Clients, &r.Accuracy, &r.Replays, &r.Repeatability,
		&r.ExecutorCatches, &r.LoopCatches, &r.ClientCatches,
	}
}

var cpuLine = regexp.MustCompile(`(?m)^cpu: (.*\S)`)

// load also returns the files that it read, by their place in results/.
func load(dir string) (*results, files, error) {
	r, raw := &results{}, files{}
	var errs []error
	read := func(name string) []byte {
		content, err := os.ReadFile(filepath.Join(dir, name))
		raw["results/"+name], errs = content, append(errs, err)
		return content
	}
	for name, t := range r.benchmarks() {
		var err error
		*t, err = readTable(read(name), name)
		errs = append(errs, err)
	}
	for _, record := range r.records() {
		if err := json.Unmarshal(read(record.FileName()), record); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", record.FileName(), err))
		}
	}
	r.Machine = strings.TrimSpace(string(read(machineFile)))
	if m := cpuLine.FindSubmatch(raw["results/series.txt"]); m != nil {
		r.CPU = string(m[1])
	}
	return r, raw, errors.Join(errs...)
}
