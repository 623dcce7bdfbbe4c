package benchrun

// A benchmark that is gone may be a new one under another name: its function was
// renamed, or an edit turned the sub-benchmark size=4 into size=8. If the function was
// not edited, the code under test chose the names, and what is gone is missing.

import (
	"cmp"
	"slices"
	"strings"
)

// pairRenamed returns the gone benchmark that each fresh one used to be.
func (m *matcher) pairRenamed(gone, fresh []*leaf) map[*leaf]*leaf {
	formerly := map[*leaf]*leaf{}
	for function, edited := range m.edited {
		of := func(leaves []*leaf, function string) []*leaf {
			return slices.DeleteFunc(slices.Clone(leaves), func(l *leaf) bool { return functionOf(l.id) != function })
		}
		if edited {
			pairByName(of(gone, cmp.Or(m.renamed[function], function)), of(fresh, function), formerly)
		}
	}
	return formerly
}

// pairByName takes the most alike first, and then the rest in order, if they are as many.
func pairByName(gone, fresh []*leaf, formerly map[*leaf]*leaf) {
	for {
		from, to, best := 0, 0, 0
		for i, old := range gone {
			for j, current := range fresh {
				if score := likeness(old, current); score > best {
					from, to, best = i, j, score
				}
			}
		}
		if len(gone) == 0 || best == 0 && len(gone) != len(fresh) {
			return
		}
		formerly[fresh[to]] = gone[from]
		gone, fresh = slices.Delete(gone, from, from+1), slices.Delete(fresh, to, to+1)
	}
}

// likeness is how far two sub-benchmarks' names agree, or 0 if that is not half of the shorter.
func likeness(old, current *leaf) (same int) {
	_, a, _ := strings.Cut(old.id, "/")
	_, b, _ := strings.Cut(current.id, "/")
	if a == b {
		return len(a) + 1
	}
	shorter := min(len(a), len(b))
	for same < shorter && a[same] == b[same] {
		same++
	}
	if 2*same < shorter {
		return 0
	}
	return same
}
