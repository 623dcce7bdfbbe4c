package specimen_test

import (
	"fmt"

	"github.com/retrylab/retrylab/internal/specimen"
)

func ExampleLoops() {
	first := specimen.Loops()[0]
	fmt.Println(first.Name, "breaks", first.Breaks)
	// Output: no-check-after-select breaks no-attempt-after-cancel
}
