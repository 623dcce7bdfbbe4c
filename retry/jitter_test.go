package retry_test

import (
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/retrylab/retrylab/retry"
)

func TestJitterIsPureAndInRange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key, wait := rapid.String().Draw(t, "key"), rapid.Int().Draw(t, "wait")
		first, second := retry.JitterForKey(key).Delay(wait), retry.JitterForKey(key).Delay(wait)
		if first != second || first < 0 || first > 50*ms {
			t.Fatalf("got %v, then %v", first, second)
		}
	})
}

func TestJitterSpreadsSimilarKeysAndSeeds(t *testing.T) {
	for name, nth := range map[string]func(int) retry.Jitter{
		"keys":  func(i int) retry.Jitter { return retry.JitterForKey("label-" + strconv.Itoa(i)) },
		"seeds": func(i int) retry.Jitter { return retry.Jitter(i) },
	} {
		// Cells pair the two waits, so a second wait that follows the first fails.
		var cells [5][5]int
		for i := range 25_000 {
			cells[min(nth(i).Delay(1)/(10*ms), 4)][min(nth(i).Delay(2)/(10*ms), 4)]++
		}
		for _, row := range cells {
			for _, n := range row {
				if n < 850 || n > 1150 {
					t.Fatalf("%s: uneven spread, want about 1000 in each cell: %v", name, cells)
				}
			}
		}
	}
}
