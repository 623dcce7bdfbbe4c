package specimen

import (
	"context"
	"math"
	"math/rand/v2"
	"time"
)

// faultySchedules wait correctly, for the wrong lengths of time.
func faultySchedules() []Loop {
	schedule := func(name string, limit int, delay func(n int) time.Duration) Loop {
		return fault(name, sane+"/no-overflow", parts{limit: limit, delay: delay}.run)
	}
	return []Loop{
		fault("no-limit-and-no-wait", sane+"/no-hot-loop", parts{limit: -1, delay: fixed(0)}.run),
		fault("jittered-growth-overflows", sane+"/no-overflow", growsWithJitter),
		schedule("doubling-overflows", -1, overflowing),
		schedule("doubling-overflows-jittered", 50,
			func(n int) time.Duration { return overflowing(n) + rand.N(baseDelay) }),
		schedule("doubling-overflows-to-a-floor", -1,
			func(n int) time.Duration { return max(overflowing(n), time.Millisecond) }),
		schedule("overflows-behind-floor-and-jitter", -1, func(n int) time.Duration {
			return max(overflowing(n), 2*time.Second) + rand.N(3*time.Second)
		}),
		schedule("overflows-under-a-low-cap", -1, func(n int) time.Duration {
			return min(max(baseDelay<<(n-1), baseDelay), 3*baseDelay)
		}),
		schedule("overflows-32-bit-milliseconds", -1, func(n int) time.Duration {
			return time.Duration(min(int32(250)<<n, 20_000)) * time.Millisecond
		}),
		schedule("power-overflows", -1, func(n int) time.Duration {
			return min(time.Duration(math.Pow(3, float64(min(n, 39))))*baseDelay, time.Minute)
		}),
	}
}

// growsWithJitter overflows in its product, at another wait in each series.
func growsWithJitter(ctx context.Context, op opFunc) error {
	micros := int32(50_000)
	return parts{limit: 60, delay: func(int) time.Duration {
		micros = min(micros*(150+rand.Int32N(100))/100, 30_000_000)
		return time.Duration(micros) * time.Microsecond
	}}.run(ctx, op)
}

func overflowing(n int) time.Duration { return min(baseDelay<<n, 30*time.Second) }
