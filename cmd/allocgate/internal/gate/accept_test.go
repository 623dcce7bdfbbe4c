package gate

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"
)

func accepting(t *testing.T, text string) Policy {
	t.Helper()
	lines, err := ParseAcceptances(strings.ReplaceAll(text, reasonToWrite, "it is meant"), "")
	if err != nil {
		t.Fatal(err)
	}
	return Policy{Accepted: lines}
}

func TestParseAcceptances(t *testing.T) {
	for _, c := range []struct{ text, base, want string }{
		{"# note\n\nBenchmarkA\tsee #12 # note\r\n", "", "3: BenchmarkA see #12"},
		{"\ufeffBenchmarkA old", "BenchmarkA old", ""},
		{"BenchmarkA  old\r\np.BenchmarkB new\r\n", "BenchmarkA old\n", "2: p.BenchmarkB new"},
		{"BenchmarkA again\nBenchmarkA again", "BenchmarkA again", "2: BenchmarkA again"},
		{"BenchmarkA first\nBenchmarkA second", "BenchmarkA first", "2: BenchmarkA second"},
		{"BenchmarkA B/op<=64 allocs/op<=1.5 [removed] why", "", "1: BenchmarkA allocs/op<=1.5 B/op<=64 [removed] why"},
		{"BenchmarkA keeps the line", "BenchmarkA keeps a line", "reworded"},
		{"x/p.BenchmarkA keeps the line", "p.BenchmarkA keeps the line", "reworded"},
		{"BenchmarkA allocs/op<=1.0 better words", "BenchmarkA allocs/op<=1 words", "reworded"},
		{"BenchmarkA allocs/op<=2 words", "BenchmarkA allocs/op<=1 words", "1: BenchmarkA allocs/op<=2 words"},
		{"q.BenchmarkA words", "p.BenchmarkA words", "1: q.BenchmarkA words"},
		{"BenchmarkA # no reason", "", ":1: BenchmarkA needs a reason after it"},
		{"BenchmarkA allocs/op<=1 <the reason>", "", ":1: BenchmarkA needs a reason after it"},
		{"BenchmarkA allocs/op<=NaN why", "", `:1: "allocs/op<=NaN" is no ceiling; want each unit once, as in allocs/op<=3`},
		{"BenchmarkA B/op<=1 B/op<=9 why", "", `:1: "B/op<=9" is no ceiling; want each unit once, as in allocs/op<=3`},
		{"\nA reason", "", `:2: want BenchmarkName or package.BenchmarkName and then a reason, not "A"`},
		{"B\x00e\x00", "", ":1: not text; save it as UTF-8, or as UTF-16 with a byte order mark"},
	} {
		lines, err := ParseAcceptances(c.text, c.base)
		got := ""
		for _, line := range lines {
			if got += fmt.Sprintf("%d: %s", line.Line, line); line.Reworded {
				got = "reworded"
			}
		}
		if err != nil {
			got = strings.TrimPrefix(err.Error(), AcceptFile)
		}
		if got != c.want {
			t.Errorf("%q over %q: got %q, want %q", c.text, c.base, got, c.want)
		}
	}
}

func TestACeilingTypedAnotherWayIsRefused(t *testing.T) {
	for rest, refused := range map[string]bool{
		"allocs/op <= 1 audit log":         true,
		"allocs/op=1 B/op=64 audit log":    true,
		"allocs/op<2 audit log":            true,
		"B/op ≤ 64 audit log":              true,
		"audit log: allocs/op<=1":          true,
		"allocs/op<=1 it was allocs/op<=0": false,
		"up to 3 allocs/op is fine":        false,
		"a cache makes allocs/op=3":        false,
	} {
		if err := RefuseCeilingsInReasons(accepting(t, "BenchmarkA "+rest).Accepted); (err != nil) != refused {
			t.Errorf("%q: got %v", rest, err)
		}
	}
}

func FuzzParseAcceptances(f *testing.F) {
	f.Add("x/p.BenchmarkA/n=1#01 allocs/op<=0.001 B/op<=1e3 why # note", "BenchmarkA old")
	f.Add("\ufeffBenchmarkA [removed] [no-base] see #12\r\nBenchmarkB why\r", "p.BenchmarkB  why\n")
	f.Add("BenchmarkA allocs/op<=-0 allocs/op<= why", "Benchmark.Benchmark why")
	f.Fuzz(func(t *testing.T, text, base string) {
		lines, err := ParseAcceptances(text, base)
		if err != nil {
			return
		}
		if merged, err := ParseAcceptances(text, text); len(merged) > 0 || err != nil {
			t.Fatalf("once merged, it still gives %v, %v", merged, err)
		}
		for _, line := range lines {
			line.Line, line.Reworded = 1, false
			if again, err := ParseAcceptances(line.String(), ""); err != nil || !reflect.DeepEqual(again, []Acceptance{line}) {
				t.Fatalf("%#v reads back as %#v, %v", line, again, err)
			}
			reworded := line
			reworded.Reason += " and more"
			if again, err := ParseAcceptances(reworded.String(), line.String()); err != nil || len(again) != 1 || !again[0].Reworded {
				t.Fatalf("rewording %q gives %#v, %v", line, again, err)
			}
		}
	})
}

func TestAnOfferedLineAcceptsThatRiseAndNoLarger(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	noise := func(n int) float64 { return float64(rng.IntN(n/100 + 1)) }
	for name, c := range map[string]struct {
		old, risen, later model
		offer             string
	}{
		"one more":     {model{}, model{perOp: 1}, model{perOp: 1.05}, "x/p.BenchmarkA allocs/op<=1 B/op<=64 <the reason>"},
		"then larger":  {model{}, model{perOp: 1}, model{perOp: 1, size: 80}, ""},
		"then more":    {model{perOp: 1}, model{perOp: 1, size: 128}, model{perOp: 2}, ""},
		"one in 1,000": {model{perOp: 300}, model{perOp: 300.001}, model{perOp: 300.003}, ""},
		"in noise":     {model{perOp: 5, strays: noise}, model{perOp: 6, strays: noise}, model{perOp: 7, strays: noise}, ""},
	} {
		offer := rowOf(t, c.old, c.risen, Policy{}).Offer
		if !strings.HasSuffix(offer, reasonToWrite) || c.offer != "" && offer != c.offer {
			t.Errorf("%s: offers %q", name, offer)
		}
		// Another machine takes samples of another length.
		for _, c.old.pace = range []time.Duration{2_000, 3_456, 77_000} {
			if row := rowOf(t, c.old, c.risen, accepting(t, offer)); row.Status != Accepted {
				t.Errorf("%s: %q leaves it %s", name, offer, row.Status)
			}
			if row := rowOf(t, c.old, c.later, accepting(t, offer)); row.Status != Regressed || row.Exceeds != 1 {
				t.Errorf("%s: %q lets a larger rise be %s", name, offer, row.Status)
			}
		}
	}
}

func TestAnOfferedCeilingIsShort(t *testing.T) {
	long := regexp.MustCompile(`\.\d{6}`)
	for _, perOp := range []float64{8.0006, 8.0008, 8.0017} {
		old, risen := model{perOp: 2, pace: 121}, model{perOp: perOp, pace: 121}
		offer := rowOf(t, old, risen, Policy{}).Offer
		if long.MatchString(offer) || rowOf(t, old, risen, accepting(t, offer)).Status != Accepted {
			t.Errorf("%v allocs/op: want a short ceiling that accepts them, not %q", perOp, offer)
		}
	}
}

func TestWhichBenchmarksALineCovers(t *testing.T) {
	const old = "pkg:a/store A-2=1 A/x-2=1 Gone-2=1 pkg:b/store A-2=1"
	const current = "pkg:a/store A-2=2 A/x-2=2 pkg:b/store A-2=2"
	for line, want := range map[string]string{
		"a/store.BenchmarkA allocs/op<=2 why":    "accepted regressed missing regressed",
		"a/store.BenchmarkA allocs/op<=1.5 why":  "regressed regressed missing regressed",
		"a/store.BenchmarkA [removed] why":       "regressed regressed missing regressed",
		"a/store.BenchmarkGone [removed] why":    "regressed regressed removed regressed",
		"a/store.BenchmarkGone allocs/op<=9 why": "regressed regressed missing regressed",
		// A line with no bound covers all that its name fits.
		"store.BenchmarkA why": "accepted accepted missing accepted",
		"BenchmarkGone why":    "regressed regressed removed regressed",
	} {
		var statuses []string
		for _, row := range Judge(Evidence{Old: logOf(t, "old", old), New: logOf(t, "new", current)}, accepting(t, line)).Rows {
			statuses = append(statuses, string(row.Status))
		}
		if got := strings.Join(statuses, " "); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestARewordedLineAcceptsNothing(t *testing.T) {
	policy := Policy{Accepted: []Acceptance{{Name: "BenchmarkA", Reason: "why", Reworded: true}}}
	if v := Judge(Evidence{Old: logOf(t, "old", "A=1"), New: logOf(t, "new", "A=2")}, policy); v.Outcome() != Regression || len(v.Unused) != 1 {
		t.Errorf("%s, with %d unused line(s)", v.Outcome(), len(v.Unused))
	}
}
