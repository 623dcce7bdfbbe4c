package harness

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestWhatInstructionsDoNotFitIsRefusedByName(t *testing.T) {
	_, otherRuntime := InstructionFiles(fstest.MapFS{"runtime/rand.go": {Data: []byte("package runtime")}})
	for want, err := range map[string]error{
		"darwin/arm64":          CheckInstructions("go1.26.1", "darwin", "arm64"),
		"go1.23.4 is too old":   CheckInstructions("go1.23.4", "linux", "amd64"),
		"runtime/rand.go lacks": otherRuntime,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
