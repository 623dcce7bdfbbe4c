package wait

import "time"

type Backoff struct {
	Duration, Cap time.Duration
	Factor        float64
	Steps         int
}

func ExponentialBackoff(Backoff, func() (bool, error)) error         { return nil }
func PollImmediate(_, _ time.Duration, _ func() (bool, error)) error { return nil }
