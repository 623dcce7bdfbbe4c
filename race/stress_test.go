package race_test

import (
	"flag"
	"fmt"
	"testing"

	"github.com/retrylab/retrylab/internal/evidence"
	"github.com/retrylab/retrylab/internal/executor/contract"
	"github.com/retrylab/retrylab/internal/executor/stress"
	"github.com/retrylab/retrylab/retry"
)

var (
	stressSeries = flag.Int("stress.series", 20_000, "series for TestStress to run")
	stressSeed   = flag.Uint64("stress.seed", 1, "seed for TestStress")
)

func TestStress(t *testing.T) {
	if *stressSeries < stress.MinSeries {
		t.Fatalf("%d series are too few to show anything; ask for at least %d", *stressSeries, stress.MinSeries)
	}
	config := stress.Config{Series: *stressSeries, Seed: *stressSeed}
	report := stress.Run(retry.RunLabelRetries, config, func(story stress.Tally) {
		t.Logf("%s: %d series done", story.Story, story.Series)
	})
	t.Log("\n" + report.Table())

	rerun := fmt.Sprintf("make race SERIES=%d SEED=%d", report.Series, report.Seed)
	verdict, failure := "PASS", ""
	if err := report.Err(); err != nil {
		t.Errorf("%v\nrerun: %s", err, rerun)
		failure = fmt.Sprintf("```\n%v\n```\n\n", err)
	}
	if t.Failed() { // also true after a data race
		verdict = "FAIL"
	}
	evidence.Save(t, report)
	evidence.SaveText(t, "race.md",
		fmt.Sprintf("## Race stress: %s\n\n%s%s\nReproduce with `%s`.\n", verdict, failure, report.Table(), rerun))
}

func TestErrIsReadAfterEverySelect(t *testing.T) {
	if err := contract.CheckErrReads(retry.RunLabelRetries); err != nil {
		t.Error(err)
	}
}
