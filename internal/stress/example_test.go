package stress_test

import (
	"fmt"

	"github.com/retrylab/retrylab/internal/stress"
	"github.com/retrylab/retrylab/retry"
)

func ExampleRun() {
	report := stress.Run(retry.RunLabelRetries, stress.Config{Series: stress.MinSeries, Seed: 1}, func(stress.Tally) {})
	fmt.Println(report.Total().Violations, report.Err())
	// Output: 0 <nil>
}
