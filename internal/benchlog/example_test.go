package benchlog_test

import (
	"fmt"
	"strings"

	"github.com/retrylab/retrylab/internal/benchlog"
)

func ExampleRead() {
	log, err := benchlog.Read(strings.NewReader("12:00:01 BenchmarkAdd-2 100 5.0 ns/op 1 allocs/op\r\n"), "ci.log")
	fmt.Println(log.Benchmarks[0].Name, log.Benchmarks[0].Units, err)
	// Output: BenchmarkAdd-2 [{ns/op [5]} {allocs/op [1]}] <nil>
}
