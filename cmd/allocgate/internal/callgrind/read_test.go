package callgrind

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func readText(t *testing.T, text string) (map[string]Counts, error) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, outputPrefix+"1"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadDir(dir, "/elsewhere/p.test")
}

func TestPartsWithOneLabelAddUp(t *testing.T) {
	got, err := readText(t, `desc: Trigger: Client Request: 7
ob=/tmp/p.test
fn=main.f
0x10 2
calls=2 0x20
0x11 282
cob=/lib/libc.so.6
calls=1 0x99
0x12 5
calls=1 0x30
0x13 18446744073709551585
ob=/lib/libc.so.6
0x99 5

desc: Trigger: Client Request: 7
ob=/tmp/p.test
0x10 3

desc: Trigger: Program termination
0x10 1000
0x10 10`)
	want := map[string]Counts{"7": {
		Executed: map[Address]int64{0x10: 5, SharedLibrary: 5},
		Calls:    map[Call]int64{{0x11, 0x20}: 282, {0x12, SharedLibrary}: 5, {0x13, 0x30}: 0},
	}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestAnUnknownFormIsAnError(t *testing.T) {
	if _, err := readText(t, "0x10 12 34\n"); err == nil || !strings.Contains(err.Error(), "0x10 12 34") {
		t.Errorf("got %v", err)
	}
}
