package race_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"

	"github.com/retrylab/retrylab/race"
	"github.com/retrylab/retrylab/race/internal/rules"
	"github.com/retrylab/retrylab/race/internal/specimen"
)

// Faulty specimens fail tests, and leave goroutines and data races behind. So other
// tests run the ones in this file alone, in a process of their own.

const (
	specimenVariable = "RETRYLAB_SPECIMEN"
	verdictsMark     = "verdicts: "
)

func runAlone(ctx context.Context, test, name string, flags ...string) (output string, failed bool) {
	args := append([]string{"-test.v", "-test.timeout=2m", "-test.run=^" + test + "$"}, flags...)
	cmd := exec.CommandContext(ctx, os.Args[0], args...)
	cmd.Env = append(os.Environ(), specimenVariable+"="+name, "GORACE=atexit_sleep_ms=0")
	out, err := cmd.CombinedOutput()
	return string(out), err != nil
}

func chosenSpecimen(t *testing.T) string {
	name := os.Getenv(specimenVariable)
	if name == "" {
		t.Skip("run by other tests")
	}
	return name
}

func loopNamed(t *testing.T, name string) race.Loop { return loopSpecimen(t, name).New() }

func loopSpecimen(t *testing.T, name string) specimen.Loop {
	i := slices.IndexFunc(specimen.Loops(), func(s specimen.Loop) bool { return s.Name == name })
	if i < 0 {
		t.Fatalf("no loop is named %s", name)
	}
	return specimen.Loops()[i]
}

func clientNamed(t *testing.T, name string) race.Call { return clientSpecimen(t, name).Call }

func clientSpecimen(t *testing.T, name string) specimen.Client {
	i := slices.IndexFunc(specimen.Clients(), func(s specimen.Client) bool { return s.Name == name })
	if i < 0 {
		t.Fatalf("no client is named %s", name)
	}
	return specimen.Clients()[i]
}

func printVerdicts(t *testing.T, verdicts []race.Verdict) {
	text, err := json.Marshal(verdicts)
	if err != nil {
		t.Fatal(err)
	}
	fmt.Printf("%s%s\n", verdictsMark, text)
}

func TestAloneEvaluates(t *testing.T) {
	s := loopSpecimen(t, chosenSpecimen(t))
	printVerdicts(t, race.Evaluate(t, s.New(), append(s.Options, race.Strict())...))
}

func TestAloneEvaluatesHTTP(t *testing.T) {
	s := clientSpecimen(t, chosenSpecimen(t))
	printVerdicts(t, race.EvaluateHTTP(t, s.Call, s.Options...))
}

func TestAloneChecks(t *testing.T) {
	s := loopSpecimen(t, chosenSpecimen(t))
	race.Check(t, s.New(), s.Options...)
}

func TestAloneChecksHTTP(t *testing.T) {
	s := clientSpecimen(t, chosenSpecimen(t))
	race.CheckHTTP(t, s.Call, s.Options...)
}

func TestAloneChecksUnshared(t *testing.T) {
	race.Check(t, loopNamed(t, chosenSpecimen(t)), race.Except("safe-to-share"))
}

func TestAloneChecksButForTies(t *testing.T) {
	race.Check(t, loopNamed(t, chosenSpecimen(t)), race.Except("no-attempt-after-cancel/tie"))
}

func TestAloneChecksConclusively(t *testing.T) {
	race.Check(t, loopNamed(t, chosenSpecimen(t)), race.Conclusive())
}

func TestAloneErrsInParallel(t *testing.T) {
	loop := loopNamed(t, chosenSpecimen(t))
	t.Parallel()
	complain := sync.OnceFunc(func() { t.Error("the wrapper's own complaint") })
	race.Check(t, func(ctx context.Context, op op) error {
		defer complain()
		return loop(ctx, op)
	})
}

func TestAloneChecksInParallel(t *testing.T) {
	loop := loopNamed(t, chosenSpecimen(t))
	t.Parallel()
	race.Check(t, loop)
}

func TestAloneObserves(t *testing.T) {
	race.Observe(t, loopNamed(t, chosenSpecimen(t)))
}

func TestAloneChecksNoRule(t *testing.T) {
	loop := loopNamed(t, chosenSpecimen(t))
	var all []string
	for _, rule := range rules.ForLoop() {
		all = append(all, rule.Name)
	}
	race.Check(t, loop, race.Except(all...))
}
