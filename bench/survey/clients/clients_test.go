// Some clients rewind a request's body while net/http may still be reading it. The
// race detector reports that now and then, and would fail this test for their fault.
//go:build !race

package clients

import (
	"context"
	"net/http"
	"testing"

	"github.com/retrylab/retrylab/bench/survey/matrix"
	"github.com/retrylab/retrylab/internal/evidence"
	"github.com/retrylab/retrylab/race"
)

func TestVerdicts(t *testing.T) {
	var m matrix.Clients
	for _, c := range clients() {
		t.Run(c.name, func(t *testing.T) { c.addTo(t, &m.Matrix, c.defaults) })
		t.Run(c.name+"-tuned", func(t *testing.T) { c.addTo(t, &m.Tuned, c.tuned) })
	}
	evidence.Save(t, m)
	evidence.SaveText(t, "client-verdicts.md",
		m.Page("Survey: HTTP clients")+"\n"+m.Tuned.Page("Survey: HTTP clients, tuned"))
}

func (c client) addTo(t *testing.T, m *matrix.Matrix, f form) {
	subject := matrix.Subject{
		Name: c.name, Module: c.module, Version: matrix.VersionOf(t, c.module),
		SetUp: f.setUp, Cells: f.judge(t, m), Faults: f.faults,
	}
	if err := m.Surprises(subject, nil); err != nil {
		t.Error(err)
	}
	m.Subjects = append(m.Subjects, subject)
}

// judge checks the client on each request, and keeps each rule's worst verdict.
func (f form) judge(t *testing.T, m *matrix.Matrix) map[string]matrix.Cell {
	cells := map[string]matrix.Cell{}
	for _, r := range requests() {
		call := func(ctx context.Context, base *http.Client, url string) error { return f.send(ctx, base, url, r) }
		for _, v := range race.EvaluateHTTP(t, call) {
			if r.onlyFor != "" && r.onlyFor != v.Rule {
				continue
			}
			m.AddRule(matrix.Rule{Name: v.Rule})
			cell := matrix.CellOf(v)
			if cell.Seen != "" {
				t.Logf("%s: %s: %s", r.name, v.Outcome, v.Detail)
				cell.Seen = r.name + ": " + cell.Seen
			}
			cells[v.Rule] = matrix.Worse(cells[v.Rule], cell)
		}
	}
	return cells
}
