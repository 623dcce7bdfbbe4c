package goroutines

import (
	"os"
	"testing"
)

// InParallelTest reports whether t or a parent called Parallel, so that other
// tests' goroutines may run beside it. If not, t can no longer call Parallel.
func InParallelTest(t *testing.T) (parallel bool) {
	// Package testing tells in one way only: Setenv panics.
	defer func() { parallel = recover() != nil }()
	t.Setenv("PATH", os.Getenv("PATH"))
	return false
}
