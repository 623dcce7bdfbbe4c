package benchrun

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/proc"
)

// workspace is the go.work that the user's go command finds, as go work edit prints it.
type workspace struct {
	path          string
	Go, Toolchain string
	Godebug       []struct{ Key, Value string }
	Use           []struct{ DiskPath string }
	Replace       []struct {
		Old, New struct{ Path, Version string }
	}
}

// readWorkspace returns nil if there is none.
func readWorkspace(ctx context.Context, path string) (*workspace, error) {
	if path == "" || path == "off" {
		return nil, nil
	}
	out, err := proc.Command{Name: "go"}.Output(ctx, "work", "edit", "-json", path)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	w := &workspace{path: path}
	return w, json.Unmarshal(out, w)
}

func (w *workspace) absolute(dir string) string {
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(filepath.Dir(w.path), dir)
}

func (w *workspace) uses(moduleDir string) bool {
	return slices.ContainsFunc(w.Use, func(use struct{ DiskPath string }) bool {
		return realPath(w.absolute(use.DiskPath)) == moduleDir
	})
}

// goworkFor returns the value of GOWORK for one side of a module. It is always
// set, so that the go command never finds the working tree's file for the base.
func (r *runner) goworkFor(i int, m module, scratch string) (string, error) {
	s, w := r.sides[i], r.workspace
	switch {
	case os.Getenv("GOWORK") == "off":
		return "off", nil
	case w == nil: // The change may have removed it.
		return cmp.Or(findUpward("go.work", filepath.Join(s.tree.Root, m.dir), s.tree.Root), "off"), nil
	case m.nested && !w.uses(filepath.Join(s.checkout, m.dir)):
		return "off", nil
	}
	inBase := r.sides[base].own(w.path)
	if committed := inBase != w.path && exists(inBase); committed {
		return s.own(w.path), nil
	}
	return w.writeFor(s, scratch)
}

// writeFor writes a workspace like w, with the side's own modules in it.
func (w *workspace) writeFor(s *side, dir string) (path string, err error) {
	var text strings.Builder
	for directive, version := range map[string]string{"go": w.Go, "toolchain": w.Toolchain} {
		if version != "" {
			fmt.Fprintln(&text, directive, version)
		}
	}
	for _, setting := range w.Godebug {
		fmt.Fprintf(&text, "godebug %s=%s\n", setting.Key, setting.Value)
	}
	for _, use := range w.Use {
		if own := s.own(w.absolute(use.DiskPath)); exists(filepath.Join(own, "go.mod")) {
			fmt.Fprintf(&text, "use %q\n", own)
		}
	}
	for _, r := range w.Replace {
		if r.New.Version == "" {
			r.New.Path = s.own(w.absolute(r.New.Path))
		}
		fmt.Fprintf(&text, "replace %q %s => %q %s\n", r.Old.Path, r.Old.Version, r.New.Path, r.New.Version)
	}
	path = filepath.Join(dir, "go.work")
	sums, _ := os.ReadFile(w.path + ".sum") // Most workspaces need none.
	return path, cmp.Or(os.WriteFile(path, []byte(text.String()), 0o600), os.WriteFile(path+".sum", sums, 0o600))
}
