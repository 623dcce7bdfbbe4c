// Package harness is the code that allocgate adds to package testing, in the test
// binaries that it builds.
//
// go test divides a benchmark's allocations by its iterations, and prints only the
// rounded result. The harness instead runs the numbers of operations that a
// [GatePlan] names, and writes the runtime's exact totals as [GateEvent] values.
//
// The files are copied into package testing by a build overlay, so their names
// start with "gate", and their build line holds them to the oldest Go that is
// supported. Here they compile against standin.go, so that vet and lint check them.
package harness

import (
	"bytes"
	"embed"
	"fmt"
	"go/version"
	"regexp"
	"strings"
)

// OldestGo is the oldest release whose package testing the harness fits.
const OldestGo = "go1.21"

//go:embed protocol.go start.go hooks.go loop.go measure.go valgrind.go
var sources embed.FS

// The harness has methods of these names, which call the originals under the new ones.
var renamed = map[string]string{
	"run1": "plainRun1", "run": "plainRun", "Loop": "plainLoop",
	"ResetTimer": "plainResetTimer", "StartTimer": "plainStartTimer", "StopTimer": "plainStopTimer",
}

// glue is the part that only the standard library may compile.
const glue = `package testing

import filelog "internal/testlog"

func init() { gateStart(func(log *gateFileLog) { filelog.SetLogger(log) }) }
`

// CheckVersion refuses a Go that is too old, given what go env GOVERSION prints.
func CheckVersion(goVersion string) error {
	release, _, _ := strings.Cut(goVersion, " ")
	if goVersion == "" || version.IsValid(release) && version.Compare(release, OldestGo) < 0 {
		return fmt.Errorf("%s is too old: allocgate run needs %s or later on PATH, whatever go.mod says",
			strings.TrimSpace("this Go "+goVersion), OldestGo)
	}
	return nil
}

// Files returns what the overlay puts in package testing's directory, by file name,
// given the text of its benchmark.go.
func Files(benchmarkGo []byte) (map[string][]byte, error) {
	files := map[string][]byte{"allocgate_glue.go": []byte(glue)}
	entries, _ := sources.ReadDir(".") // Embedded files can always be read.
	for _, entry := range entries {
		source, _ := sources.ReadFile(entry.Name())
		files["allocgate_"+entry.Name()] = bytes.Replace(source, []byte("\npackage harness"), []byte("\npackage testing"), 1)
	}
	for name, plain := range renamed {
		method := regexp.MustCompile(`(?m)^(func \(\w+ \*B\) )` + name + `\(`)
		switch {
		case method.Match(benchmarkGo):
			benchmarkGo = method.ReplaceAll(benchmarkGo, []byte("${1}"+plain+"("))
		case name == "Loop": // It came with Go 1.24.
			delete(files, "allocgate_loop.go")
		default:
			return nil, fmt.Errorf("this Go version is not supported, as testing.B lacks %s; use allocgate compare", name)
		}
	}
	files["benchmark.go"] = benchmarkGo
	return files, nil
}
