package matrix

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

// VersionOf returns the version of a module in go.mod, or "" for no module.
func VersionOf(t *testing.T, path string) string {
	t.Helper()
	if path == "" {
		return ""
	}
	out, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Version}}", path).Output()
	if err != nil {
		t.Fatalf("go list -m %s: %v", path, err)
	}
	return strings.TrimSpace(string(out))
}

// Project returns the subject's module path without its major version.
func (s Subject) Project() string {
	project, _, _ := module.SplitPathVersion(s.Module)
	return project
}

// Newest returns the matrix of the public projects, each at its newest version.
func (m Matrix) Newest() Matrix {
	return m.Only(func(s Subject) bool { return s.Module != "" && !m.isSuperseded(s) })
}

// Older returns the matrix of the versions that [Matrix.Newest] leaves out.
func (m Matrix) Older() Matrix { return m.Only(m.isSuperseded) }

func (m Matrix) isSuperseded(s Subject) bool {
	return slices.ContainsFunc(m.Subjects, func(other Subject) bool {
		return other.Project() == s.Project() && semver.Compare(other.Version, s.Version) > 0
	})
}
