package record

import (
	"math"
	"time"
)

// UnitOfDigits returns the unit that leaves so many digits of d: with two, 10ms for 345ms.
func UnitOfDigits(d time.Duration, digits int) time.Duration {
	unit := time.Nanosecond
	for d/unit >= time.Duration(math.Pow10(digits)) {
		unit *= 10
	}
	return unit
}
