package harness

// This file holds what the overlay needs besides, to count instructions.

import (
	"bytes"
	_ "embed"
	"fmt"
	"go/version"
	"io/fs"
	"strings"
)

// SeedVariable decides, if it is set, all the random numbers of a program built with InstructionFiles.
const SeedVariable = "ALLOCGATE_SEED"

// This is the first release with today's maps.
const oldestGoForInstructions = "go1.24"

//go:embed repeatable/repeatable.go
var repeatableSource []byte

// The overlay adds this text to the runtime, after each place where the other stands.
var runtimeHooks = []struct{ file, after, text string }{
	{"runtime/rand.go", "func randinit() {", "gateReadSeed();"},
	{"runtime/rand.go", "func bootstrapRand() uint64 {", "if gateRandom.seed != 0 { return gateNextRandom() };"},
	{"runtime/rand.go", "func rand() uint64 {", "if gateRandom.seed != 0 { return gateNextRandom() };"},
	{"runtime/rand.go", "func maps_rand() uint64 {", "if gateRandom.seed != 0 { return gateMapSeed() };"},
	// Pages that are new to the process need no zeroing, and which ones it is given is luck.
	{"runtime/mheap.go", "span.needzero = 0", "; if gateCounting { span.needzero = 1 }"},
	// A type switch or assertion caches its answer on one call in a thousand. Have it do so on the first.
	{"runtime/iface.go", "if cheaprand()&1023 != 0", " && gateRandom.seed == 0"},
	{"runtime/iface.go", "if cheaprand()&uint32(oldC.Mask) != 0", " && gateRandom.seed == 0"},
}

const valgrindGlue = `package testing

import (
	"runtime"
	"syscall"
	"time"
)

func gateClientRequest(*[6]uintptr)

// A variable is initialised before any init function runs.
var _ = func() bool {
	gateAskValgrind, gateTellRuntime = gateClientRequest, runtime.GateSetCounting
	gateProcessorTime = func() time.Duration {
		var used syscall.Rusage
		gateMust(syscall.Getrusage(syscall.RUSAGE_SELF, &used))
		return time.Duration(used.Utime.Nano() + used.Stime.Nano())
	}
	return true
}()
`

// On a real processor these instructions change nothing. valgrind takes them for a
// request, whose address is in AX: see valgrind.h.
const clientRequest = `TEXT ·gateClientRequest(SB), $0-8
	MOVQ request+0(FP), AX
	ROLQ $3, DI
	ROLQ $13, DI
	ROLQ $61, DI
	ROLQ $51, DI
	XCHGQ BX, BX
	RET
`

// CheckInstructions refuses a toolchain that InstructionFiles do not fit, given what go env prints.
func CheckInstructions(goVersion, goos, goarch string) error {
	if goos != "linux" || goarch != "amd64" {
		return fmt.Errorf("counting instructions needs valgrind on linux/amd64, and this is %s/%s", goos, goarch)
	}
	if release, _, _ := strings.Cut(goVersion, " "); version.IsValid(release) && version.Compare(release, oldestGoForInstructions) < 0 {
		return fmt.Errorf("%s is too old: counting instructions needs %s or later on PATH", release, oldestGoForInstructions)
	}
	return nil
}

// InstructionFiles returns files by their path under GOROOT/src, given that directory.
func InstructionFiles(src fs.FS) (_ map[string][]byte, err error) {
	files := map[string][]byte{
		"runtime/allocgate_repeatable.go":    bytes.Replace(repeatableSource, []byte("\npackage repeatable"), []byte("\npackage runtime"), 1),
		"testing/allocgate_valgrind_glue.go": []byte(valgrindGlue),
		"testing/allocgate_valgrind_amd64.s": []byte(clientRequest),
	}
	for _, hook := range runtimeHooks {
		if files[hook.file] == nil {
			if files[hook.file], err = fs.ReadFile(src, hook.file); err != nil {
				return nil, err
			}
		}
		if !bytes.Contains(files[hook.file], []byte(hook.after)) {
			return nil, fmt.Errorf("-instructions does not support this Go version, as %s lacks %q", hook.file, hook.after)
		}
		files[hook.file] = bytes.ReplaceAll(files[hook.file], []byte(hook.after), []byte(hook.after+hook.text))
	}
	return files, nil
}
