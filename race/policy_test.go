package race_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/retrylab/retrylab/race"
)

func steady(waits ...time.Duration) (spans []race.Span) {
	for _, w := range waits {
		spans = append(spans, race.Span{Min: w, Max: w})
	}
	return spans
}

func TestObserve(t *testing.T) {
	const s = time.Second
	for _, c := range []struct {
		name string
		loop race.Loop
		// differs says how the policy differs from that of the plain loop.
		differs func(*race.Policy)
	}{
		{"plain", retrying(3, aSecond), func(*race.Policy) {}},
		{"never retries", retrying(1, aSecond), func(p *race.Policy) {
			p.Attempts, p.Waits, p.RetriesTimeout = 1, nil, race.No
			p.LastErrorOnCancel, p.CauseOnCancel = race.NotSeen, race.NotSeen
		}},
		{"no limit", retrying(noLimit, aSecond), func(p *race.Policy) {
			p.Attempts, p.Waits, p.LastErrorOnExhaustion = 0, slices.Repeat(steady(s), 64), race.NotSeen
		}},
		{"a high limit", retrying(500, aSecond), func(p *race.Policy) {
			p.Attempts, p.Waits = 500, slices.Repeat(steady(s), 499)
		}},
		{"a limit past the first series", retrying(1100, aSecond), func(p *race.Policy) {
			p.Attempts, p.Waits = 1100, slices.Repeat(steady(s), 1099)
		}},
		{"nested retries", func(ctx context.Context, op op) error {
			inner := func(ctx context.Context) error { return retrying(3, aSecond)(ctx, op) }
			return retrying(2, func(int) time.Duration { return 5 * s })(ctx, inner)
		}, func(p *race.Policy) { p.Attempts, p.Waits = 6, steady(s, s, 5*s, s, s) }},
		{"returns the first error", func(ctx context.Context, op op) error {
			var first error
			err := retrying(3, aSecond)(ctx, func(ctx context.Context) error {
				err := op(ctx)
				if first == nil {
					first = err
				}
				return err
			})
			if err != nil && ctx.Err() == nil {
				return first
			}
			return err
		}, func(p *race.Policy) { p.LastErrorOnExhaustion = race.No }},
		{"keeps the cause and the last error", func(ctx context.Context, op op) error {
			var last error
			_ = retrying(3, aSecond)(ctx, func(ctx context.Context) error { last = op(ctx); return last })
			return errors.Join(context.Cause(ctx), last)
		}, func(p *race.Policy) { p.LastErrorOnCancel, p.CauseOnCancel = race.Yes, race.Yes }},
		{"takes a timeout for the caller's", func(ctx context.Context, op op) error {
			ctx, giveUp := context.WithCancel(ctx)
			defer giveUp()
			return retrying(3, aSecond)(ctx, func(ctx context.Context) error {
				err := op(ctx)
				if errors.Is(err, context.DeadlineExceeded) {
					giveUp()
				}
				return err
			})
		}, func(p *race.Policy) { p.RetriesTimeout = race.No }},
	} {
		t.Run(c.name, func(t *testing.T) {
			want := race.Policy{
				Attempts: 3, Waits: steady(s, s), LastErrorOnExhaustion: race.Yes, LastErrorOnCancel: race.No,
				CauseOnCancel: race.No, RetriesTimeout: race.Yes, LaterCallsAlike: race.Yes,
			}
			c.differs(&want)
			if got := race.Observe(t, c.loop); !reflect.DeepEqual(got, want) {
				t.Errorf("got\n%v\nwant\n%v", got, want)
			}
		})
	}
}

func TestObserveShowsTheSpreadOfJitter(t *testing.T) {
	t.Parallel()
	p := race.Observe(t, retrying(4, func(int) time.Duration { return time.Second + rand.N(time.Second) }))
	if len(p.Waits) != 3 || p.LaterCallsAlike != race.Yes {
		t.Fatalf("got\n%v", p)
	}
	for _, w := range p.Waits {
		withinBounds := w.Min >= time.Second && w.Max < 2*time.Second
		if !withinBounds || w.Max-w.Min < 800*time.Millisecond {
			t.Errorf("a wait is %v, want nearly all of 1s..2s", w)
		}
	}
}

func TestObserveSeesStateThatOutlivesACall(t *testing.T) {
	var waits, spent atomic.Int64
	for name, loop := range map[string]race.Loop{
		"backoff never reset": retrying(4, func(int) time.Duration {
			return time.Second<<min(waits.Add(1), 6) + rand.N(time.Second)
		}),
		"retry budget": func(ctx context.Context, op op) error {
			if spent.Add(1) > 5 {
				return op(ctx)
			}
			return retrying(4, aSecond)(ctx, op)
		},
	} {
		t.Run(name, func(t *testing.T) {
			if p := race.Observe(t, loop); p.LaterCallsAlike != race.No || p.Attempts != 4 {
				t.Errorf("got\n%v", p)
			}
		})
	}
}

func TestLongPolicyPrintsShort(t *testing.T) {
	p := race.Policy{Waits: append(slices.Repeat(steady(time.Second), 63), steady(time.Minute)...)}
	for _, want := range []string{"no limit seen", "1s, 1s, 1s, 1s, 1s, 1s, (57 more), 1m0s\n"} {
		if !strings.Contains(p.String(), want) {
			t.Errorf("no %q in\n%v", want, p)
		}
	}
}
