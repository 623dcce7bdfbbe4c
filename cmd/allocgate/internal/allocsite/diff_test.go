package allocsite

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

type at struct {
	function, source string
	line             int
	perOp            float64
}

// profileOf takes a source that starts with "tiny" for one of packed objects.
func profileOf(lines ...at) Profile {
	p := Profile{}
	for _, l := range lines {
		origin := Origin{Position: Position{l.function, "f.go", l.line, l.source}, AtLeast: strings.HasPrefix(l.source, "tiny")}
		p[origin] = Amount{Allocs: l.perOp, Bytes: 64 * l.perOp}
	}
	return p
}

func TestCompareNamesOnlyWhatRose(t *testing.T) {
	base := []at{{"f", "a := one()", 10, 1}, {"f", "for range 300 { add() }", 11, 300}}
	with := func(more ...at) []at { return slices.Concat(base, more) }
	for name, c := range map[string]struct {
		lines []at
		rise  float64
		want  string
	}{
		"rare":                     {with(at{"f", "rare", 12, 0.001}), 0.001, "12 +0.001"},
		"rare, with the same text": {with(at{"f", "a := one()", 5, 0.001}), 0.001, "5 +0.001"},
		"rare, on an edited line":  {[]at{base[0], {"f", "for range 300 { add() }; rare()", 11, 300.001}}, 0.001, "11 +0.001"},
		"more on the same line":    {[]at{{"f", "a := one()", 10, 2}, base[1]}, 1, "10 +1"},
		"beside a moved line":      {[]at{{"g", "a := one()", 30, 1}, {"f", "new", 10, 0.5}, base[1]}, 0.5, "10 +0.5"},
		"beside a rewritten line":  {[]at{{"g", "b", 30, 1}, {"f", "new", 10, 0.5}, base[1]}, 0.5, "10 +0.5"},
		"new or rewritten":         {[]at{{"g", "b", 20, 1}, {"h", "c", 30, 1}, base[1]}, 1, "20 +1, 30 +1"},
		"beside noise":             {with(at{"f", "new", 12, 1}, at{"f", "noise", 13, 0.01}), 1, "12 +1"},
		"beside strays":            {with(at{"f", "new", 12, 1}, at{"f", "strays", 13, 0.08}), 1, "12 +1"},
		"packed":                   {with(at{"f", "tiny", 12, 0.125}), 1, "12 +1"},
		"beside a shifted block":   {with(at{"f", "new", 12, 1}, at{"f", "tiny", 13, 0.25}), 1, "12 +1"},
	} {
		var got []string
		for _, s := range Compare(profileOf(base...), profileOf(c.lines...), Rise{PerOp: c.rise, Strays: c.rise / 10}) {
			got = append(got, fmt.Sprintf("%d %+.3g", s.Line, s.PerOp.Allocs))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestBackgroundIsToldByTheWholeStack(t *testing.T) {
	logging := Position{Function: "log", Source: "format()"}
	heartbeat := Origin{Position: logging, stack: "log heartbeat", goroutine: "heartbeat"}
	operation := Origin{Position: logging, stack: "log benchmark", goroutine: "benchmark"}
	added := Origin{Position: Position{Source: "poll()"}, stack: "poller", goroutine: "poller"}
	one := Amount{Allocs: 1}

	_, background := Backgrounds(Profile{heartbeat: one}, Profile{heartbeat: one, added: one})
	if left := (Profile{heartbeat: one, operation: one, added: one}).Without(background); len(left) != 2 || left[heartbeat] == one {
		t.Errorf("left %v", left)
	}
	if old, current := Backgrounds(Profile{}, Profile{added: one}); old != nil || current != nil {
		t.Error("a goroutine that the change starts was taken for background")
	}
}
