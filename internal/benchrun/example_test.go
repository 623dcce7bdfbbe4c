package benchrun_test

import (
	"context"
	"fmt"

	"github.com/retrylab/retrylab/internal/benchrun"
)

func ExampleRun() {
	_, err := benchrun.Run(context.Background(), benchrun.Options{Base: "HEAD", Build: benchrun.Build{Race: true}})
	fmt.Println(err)
	// Output: -race changes what a program allocates; remove it from the flags and from GOFLAGS
}
