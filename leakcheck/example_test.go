package leakcheck_test

import (
	"fmt"
	"sync"

	"github.com/retrylab/retrylab/leakcheck"
)

func ExampleFind() {
	startsAndJoins := func() {
		var wg sync.WaitGroup
		wg.Go(func() {})
		wg.Wait()
	}
	fmt.Println("none started:", leakcheck.Find(startsAndJoins) == nil)
	fmt.Println("none left:", leakcheck.Find(startsAndJoins, leakcheck.OnlyLeft()) == nil)
	// Output:
	// none started: false
	// none left: true
}
