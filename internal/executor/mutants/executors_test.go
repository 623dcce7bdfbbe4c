package mutants

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/retrylab/retrylab/internal/evidence"
	"github.com/retrylab/retrylab/internal/executor/contract"
	"github.com/retrylab/retrylab/internal/executor/stress"
	"github.com/retrylab/retrylab/retry"
)

func TestEachExecutorIsCaughtByItsCheck(t *testing.T) {
	const module = "github.com/retrylab/retrylab"
	forbidden, err := contract.ForbiddenSyntax(".", module+"/retry", module+"/internal/executor/contract")
	if err != nil {
		t.Fatal(err)
	}
	var catches evidence.ExecutorCatches
	for _, e := range Executors() {
		t.Run(e.Name, func(t *testing.T) {
			catch := evidence.Catch{Specimen: e.Name}
			check := func(name string, err error) {
				if err != nil {
					catch.CaughtBy = append(catch.CaughtBy, name)
				}
				if err != nil && e.CaughtBy == "" {
					t.Errorf("%s failed a correct executor: %v", name, err)
				}
			}
			synctest.Test(t, func(*testing.T) {
				check(Scripts, contract.CheckScripts(e.Run, retry.NewTimer))
				check(ErrReads, contract.CheckErrReads(e.Run))
				check(Goroutines, contract.CheckGoroutines(e.Run, retry.NewTimer))
			})
			check(Stress, stress.Run(e.Run, stress.Config{Series: stress.MinSeries}, func(stress.Tally) {}).Err())
			if uses := forbidden[e.Name]; uses != nil {
				check(Syntax, fmt.Errorf("uses %v", uses))
			}

			if e.CaughtBy != "" {
				catch.Breaks = fmt.Sprintf("rule %d", e.Rule)
				if e.Rule == 0 {
					catch.Breaks = "invalid input"
				}
				if !slices.Contains(catch.CaughtBy, e.CaughtBy) {
					t.Errorf("%s missed it; caught by %v", e.CaughtBy, catch.CaughtBy)
				}
			}
			if e.Name == string(noCheckAfterSelect) && len(catch.CaughtBy) != 1 {
				t.Errorf("only the recording context should see this fault, but %v did", catch.CaughtBy)
			}
			catches = append(catches, catch)
		})
	}
	evidence.Save(t, catches)
}

func TestExecutorsCoverEveryRule(t *testing.T) {
	for rule := 1; rule <= 8; rule++ {
		if !slices.ContainsFunc(Executors(), func(e Executor) bool { return e.Rule == rule }) {
			t.Errorf("no specimen breaks rule %d", rule)
		}
	}
}
