package allocsite

import (
	"math/rand/v2"
	"slices"
	"testing"
)

const n = 10_000

type at struct {
	function, source string
	line             int
	perOp            float64
}

func rounds(noise func() float64, lines ...at) []Round {
	var all []Round
	for range 5 {
		r := Round{PerOp: Profile{}}
		for _, l := range lines {
			if l.source == "noisy" {
				l.perOp += noise()
			}
			amount := Amount{l.perOp, 64 * l.perOp}
			r.PerOp[Origin{Position: Position{l.function, "f.go", l.line, l.source}}] = amount
			if l.source != "untimed" {
				r.Timed = r.Timed.plus(amount, 1)
			}
		}
		all = append(all, r)
	}
	return all
}

func TestCompareNamesOnlyNewLines(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	noise := func() float64 { return rng.Float64() / 10 }
	base := []at{{"f", "a", 10, 1}, {"f", "noisy", 11, 3}}
	for name, c := range map[string]struct {
		lines []at
		want  []int
	}{
		"rare, beside noise":       {append(base[:2:2], at{"f", "rare", 12, 0.001}), []int{12}},
		"rare, with the same text": {append(base[:2:2], at{"f", "a", 5, 0.001}), []int{5}},
		"new, beside set-up":       {append(base[:2:2], at{"f", "untimed", 12, 2}, at{"f", "new", 13, 0.5}), []int{13}},
		"new or renamed":           {[]at{{"g", "b", 20, 1}, {"h", "c", 30, 1}, base[1]}, []int{20, 30}},
		"new, beside an edit":      {[]at{{"g", "b", 30, 1}, {"f", "c", 10, 0.5}, base[1]}, []int{10}},
		"more on the same line":    {[]at{{"f", "a", 10, 2}, base[1]}, []int{10}},
	} {
		d := Compare(rounds(noise, base...), rounds(noise, c.lines...), n)
		var got []int
		for _, s := range d.InAllocs {
			got = append(got, s.Line)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: lines %v, want %v", name, got, c.want)
		}
	}
}

func TestALineThatIsGoneIsNoSite(t *testing.T) {
	if d := Compare(rounds(nil, at{"f", "stray", 10, -1.0 / n}), rounds(nil), n); d.InAllocs != nil {
		t.Errorf("got %+v", d)
	}
}

func TestSetUpCancelsOut(t *testing.T) {
	setUp, op := Origin{Via: "set-up"}, Origin{Via: "op"}
	r := NewRound(Run{Profile{setUp: {500, 4000}, op: {10, 80}}, Amount{510, 4080}},
		Run{Profile{setUp: {500, 4000}, op: {20, 160}}, Amount{520, 4160}}, n)
	if r.PerOp[setUp] != (Amount{}) || r.PerOp[op] != (Amount{0.001, 0.008}) || r.Timed != r.PerOp[op] {
		t.Errorf("got %+v", r)
	}
}
