package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/bench/survey"
	"github.com/retrylab/retrylab/internal/benchlog"
	"github.com/retrylab/retrylab/internal/evidence"
	"github.com/retrylab/retrylab/internal/executor/stress"
	"github.com/retrylab/retrylab/race"
)

const (
	machineFile = "machine.txt"
	executor    = "retry-pool"
)

// results is all the evidence. The template reads its exported names.
type results struct {
	Series, Survey, Scale, Contention, Allocgate table

	Stress    stress.Report
	Soak      evidence.Soak
	Matrix    survey.Matrix
	Executors evidence.ExecutorCatches
	Loops     evidence.LoopCatches

	Machine, CPU string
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
	for name, t := range map[string]*table{
		"series.txt": &r.Series, "survey.txt": &r.Survey, "scale.txt": &r.Scale, "contention.txt": &r.Contention, "allocgate.txt": &r.Allocgate,
	} {
		log, err := benchlog.Read(bytes.NewReader(read(name)), name)
		if errs = append(errs, err); err == nil {
			*t = table{log.Benchmarks}
		}
	}
	for _, record := range []evidence.Record{&r.Stress, &r.Soak, &r.Matrix, &r.Executors, &r.Loops} {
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

// Libraries returns the surveyed libraries.
func (r *results) Libraries() []survey.Subject { return r.Matrix[1:] }

// FailingTies returns the libraries that start an attempt in a tie.
func (r *results) FailingTies() []survey.Subject {
	return slices.DeleteFunc(slices.Clone(r.Libraries()), func(s survey.Subject) bool { return s.Ties().Outcome != race.Fail })
}

// RulesHeld counts the rules that the executor passes, and all of them.
func (r *results) RulesHeld() string {
	all := slices.Concat(r.Matrix[0].Default, r.Matrix[0].Policy)
	passed := slices.DeleteFunc(slices.Clone(all), func(v race.Verdict) bool { return v.Outcome != race.Pass })
	return fmt.Sprintf("%d of %d", len(passed), len(all))
}

// BestLibrary returns the library with the lowest median in a case.
func (r *results) BestLibrary(t table, group, unit string) (string, error) {
	medians := map[string]float64{}
	for _, l := range r.Libraries() {
		median, err := t.Median(group, l.Name, unit)
		if err != nil {
			return "", err
		}
		medians[l.Name] = median
	}
	return slices.MinFunc(r.Libraries(), func(a, b survey.Subject) int { return cmp.Compare(medians[a.Name], medians[b.Name]) }).Name, nil
}

// catchGroup is the specimens that the same checks caught.
type catchGroup struct {
	Checks    string
	Specimens []evidence.Catch
}

// ByCatch groups specimens by the checks that caught them, the uncaught last.
func (*results) ByCatch(catches []evidence.Catch) []catchGroup {
	var groups []catchGroup
	for _, c := range catches {
		checks := strings.Join(c.CaughtBy, ", ")
		i := slices.IndexFunc(groups, func(g catchGroup) bool { return g.Checks == checks })
		if i < 0 {
			i, groups = len(groups), append(groups, catchGroup{Checks: checks})
		}
		groups[i].Specimens = append(groups[i].Specimens, c)
	}
	return groups
}
