package goroutines_test

import (
	"fmt"
	"sync"

	"github.com/retrylab/retrylab/internal/goroutines"
)

func ExampleStarted() {
	before := goroutines.Started()
	var wg sync.WaitGroup
	wg.Go(func() {})
	wg.Wait()
	fmt.Println(goroutines.Started() - before)
	// Output: 1
}
