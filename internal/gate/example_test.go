package gate_test

import (
	"fmt"
	"strings"

	"github.com/retrylab/retrylab/internal/benchlog"
	"github.com/retrylab/retrylab/internal/gate"
)

func ExampleJudge() {
	baseline, _ := benchlog.Read(strings.NewReader("BenchmarkAdd-2 100 27 allocs/op"), "old")
	current, _ := benchlog.Read(strings.NewReader("BenchmarkAdd-8 100 28 allocs/op"), "new")
	fmt.Println(gate.Judge(baseline, current, gate.Policy{}).Outcome())
	// Output: regression
}
