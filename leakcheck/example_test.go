package leakcheck_test

import (
	"fmt"
	"sync"
	"time"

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

func ExampleGrace() {
	flushesInBackground := func() { go time.Sleep(500 * time.Millisecond) }
	fmt.Println(leakcheck.Find(flushesInBackground, leakcheck.OnlyLeft(), leakcheck.Grace(time.Minute)))
	// Output: <nil>
}
