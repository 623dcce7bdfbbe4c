package benchrun

import (
	"bytes"
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
)

// layOut gives the sides paths of one length, since code that formats its caller
// or its directory allocates by that length. Each ends in the checkout's own path.
// The working tree is a link, and the base is still to be copied.
func layOut(checkout, scratch string) (sides both[*side], err error) {
	for i, dir := range []string{base: "old", head: "new"} {
		dir = filepath.Join(scratch, dir)
		root := filepath.Join(dir, "fs", strings.TrimPrefix(checkout, filepath.VolumeName(checkout)))
		tree := allocsite.Tree{Root: root, Trimmed: map[string]string{}}
		sides[i] = &side{name: workingTree, tree: tree, checkout: checkout, scratch: dir}
		if err := os.MkdirAll(filepath.Dir(root), 0o700); err != nil {
			return sides, err
		}
	}
	return sides, os.Symlink(checkout, sides[head].tree.Root)
}

// linkNeighbours lets a path such as ../lib in go.mod or go.work leave the side as
// it leaves the checkout. What lies out there is the same for both sides.
func (s *side) linkNeighbours(files []string) error {
	mayLeave := func(file string) bool {
		if name := path.Base(file); name != "go.mod" && name != "go.work" {
			return false
		}
		text, _ := os.ReadFile(filepath.Join(s.tree.Root, file)) // It may be on the other side only.
		return bytes.Contains(text, []byte(".."))
	}
	if !slices.ContainsFunc(files, mayLeave) {
		return nil
	}
	for actual, own := s.checkout, s.tree.Root; actual != filepath.Dir(actual); {
		onTheWay := filepath.Base(actual)
		actual, own = filepath.Dir(actual), filepath.Dir(own)
		neighbours, _ := os.ReadDir(actual) // If it cannot be listed, the build will say what it lacks.
		for _, n := range neighbours {
			if n.Name() == onTheWay || n.Type().IsRegular() {
				continue
			}
			if err := os.Symlink(filepath.Join(actual, n.Name()), filepath.Join(own, n.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

// retargetLinks keeps a committed link with an absolute target from leading the
// base back into the working tree.
func (s *side) retargetLinks(files []string) error {
	for _, file := range files {
		link := filepath.Join(s.tree.Root, file)
		target, err := os.Readlink(link)
		if err != nil || s.own(target) == target {
			continue
		}
		if err := cmp.Or(os.Remove(link), os.Symlink(s.own(target), link)); err != nil {
			return err
		}
	}
	return nil
}
