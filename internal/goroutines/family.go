package goroutines

import (
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"runtime/pprof"
	"slices"
	"strings"
	"unsafe"
)

// Family is the goroutines that one call started, however indirectly.
//
// A traceback names a goroutine's parent, but the trail ends at a parent that has
// exited. Profiler labels are handed down through any number of generations, but a
// goroutine may replace its own. So a goroutine belongs if either says so.
type Family struct {
	founder       string
	earlier       []Stack
	label         string
	before, given unsafe.Pointer // the founder's labels
	// Unlabelled says that the call replaced the label, as pprof.Do does.
	Unlabelled bool
}

// Package pprof can set a goroutine's labels, but not read them so as to put them
// back. The runtime keeps these two for that: see go.dev/issue/67401.

//go:linkname currentLabels runtime/pprof.runtime_getProfLabel
func currentLabels() unsafe.Pointer

//go:linkname setLabels runtime/pprof.runtime_setProfLabel
func setLabels(unsafe.Pointer)

// BeginFamily makes a family of what the calling goroutine starts until it calls End.
func BeginFamily() *Family {
	all := All()
	f := &Family{founder: all[0].ID, earlier: all, label: rand.Text(), before: currentLabels()}
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("retrylab", f.label)))
	f.given = currentLabels()
	return f
}

// End gives the calling goroutine its own labels back.
func (f *Family) End() {
	f.Unlabelled = currentLabels() != f.given
	setLabels(f.before)
}

// Newer returns all goroutines that are younger than the family, members or not.
func (f *Family) Newer() []Stack { return Without(All(), f.earlier) }

// Members returns those that are still there. One that is known only by its label
// has nothing but its Text.
func (f *Family) Members() []Stack {
	members := Descendants(f.Newer(), f.founder)
	byParent := len(members)
	for _, frames := range labelled(f.label) {
		showsFrames := func(g Stack) bool {
			return !slices.ContainsFunc(frames, func(fr frame) bool { return !g.Mentions("\t" + fr.place) })
		}
		if !slices.ContainsFunc(members[:byParent], showsFrames) {
			members = append(members, stackOf(frames))
		}
	}
	return members
}

// Orphans returns the newer goroutines whose parent has exited.
func (f *Family) Orphans() []Stack { return f.orphansAmong(All()) }

// Related returns the goroutines that may be members, all as they were at one moment.
func (f *Family) Related() []Stack {
	all := All()
	return append(Descendants(Without(all, f.earlier), f.founder), f.orphansAmong(all)...)
}

func (f *Family) orphansAmong(all []Stack) []Stack {
	return slices.DeleteFunc(Without(all, f.earlier), func(g Stack) bool {
		return slices.ContainsFunc(all, func(parent Stack) bool { return parent.ID == g.Parent })
	})
}

type frame struct{ function, place string }

// A frame of the goroutine profile reads: #	0x4a1b2c	main.work+0x2c	/src/main.go:12
var profileFrame = regexp.MustCompile(`(?m)^#\t0x\w+\t+(.+?)\+0x\w+\t+(.+)$`)

// labelled returns the stacks that carry the label, each once.
func labelled(label string) (stacks [][]frame) {
	var profile strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1) // A Builder cannot fail.
	for entry := range strings.SplitSeq(profile.String(), "\n\n") {
		if !strings.Contains(entry, label) {
			continue
		}
		var frames []frame
		for _, match := range profileFrame.FindAllStringSubmatch(entry, -1) {
			frames = append(frames, frame{match[1], match[2]})
		}
		stacks = append(stacks, frames)
	}
	return stacks
}

func stackOf(frames []frame) Stack {
	s := Stack{Text: "goroutine started through another:"}
	for _, fr := range frames {
		s.Text += fmt.Sprintf("\n%s(...)\n\t%s", fr.function, fr.place)
	}
	return s
}
