package driver

import (
	"os"
	"path/filepath"
	"testing"
)

func TestJudgesNoPackageWhoseFindingsWouldBeDropped(t *testing.T) {
	const dependency = `{"VetxOnly": true, "ModulePath": "example.com/json", "ModuleVersion": "v1.0.0"}`
	for _, c := range []struct {
		name, config   string
		wantsAll, want bool
	}{
		{name: "asked for", config: `{"ModulePath": "example"}`, want: true},
		{name: "the user's own, imported", config: `{"VetxOnly": true, "ModulePath": "example"}`, want: true},
		{name: "the standard library", config: `{"VetxOnly": true}`},
		{name: "a dependency", config: dependency},
		{name: "a dependency, when some are asked for", config: dependency, wantsAll: true, want: true},
	} {
		file := filepath.Join(t.TempDir(), "vet.cfg")
		if err := os.WriteFile(file, []byte(c.config), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := askForFindings(file, true, c.wantsAll); got != c.want || err != nil {
			t.Errorf("%s: got %v, %v; want %v", c.name, got, err, c.want)
		}
	}
}
