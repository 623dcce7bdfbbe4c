package proved

import (
	"context"
	"testing"

	"github.com/retrylab/retrylab/race"
)

func TestSleeps(t *testing.T) { race.Check(t, sleeps) }

func TestBreaks(t *testing.T) { race.Check(t, breaks) }

func TestRecurses(t *testing.T) {
	race.Check(t, func(ctx context.Context, try attempt) error { return recurses(ctx, try, nil, 2) })
}
