package backoff

import (
	"context"
	"time"
)

const Stop time.Duration = -1

type BackOff interface{ NextBackOff() time.Duration }

type ExponentialBackOff struct{ MaxElapsedTime time.Duration }

func (*ExponentialBackOff) NextBackOff() time.Duration { return 0 }

func NewExponentialBackOff() *ExponentialBackOff       { return nil }
func NewConstantBackOff(time.Duration) BackOff         { return nil }
func WithContext(b BackOff, _ context.Context) BackOff { return b }
func WithMaxRetries(b BackOff, _ uint64) BackOff       { return b }
func Permanent(err error) error                        { return err }
func Retry(func() error, BackOff) error                { return nil }
