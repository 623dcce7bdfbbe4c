package benchrun

import (
	"slices"
	"strings"
	"testing"
)

func TestPairByName(t *testing.T) {
	leaves := func(names string) (all []*leaf) {
		for name := range strings.FieldsSeq(names) {
			all = append(all, &leaf{id: "BenchmarkA/" + name})
		}
		return all
	}
	for _, c := range []struct{ gone, fresh, want string }{
		{"n=4 n=1024", "n=8 n=2048", "n=1024→n=2048 n=4→n=8"},
		{"Float Floats", "Stringer Floats32 Float32", "Floats→Floats32 Float→Float32"},
		{"1KB 1MB", "small large", "1KB→small 1MB→large"},
		{"json", "xml yaml", ""},
		{"n=1 n=2", "n=1000", "n=1→n=1000"},
	} {
		formerly := map[*leaf]*leaf{}
		pairByName(leaves(c.gone), leaves(c.fresh), formerly)
		var got []string
		for current, old := range formerly {
			got = append(got, strings.ReplaceAll(old.id+"→"+current.id, "BenchmarkA/", ""))
		}
		if slices.Sort(got); strings.Join(got, " ") != c.want {
			t.Errorf("%q to %q: got %q", c.gone, c.fresh, got)
		}
	}
}
