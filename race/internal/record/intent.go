package record

import (
	"fmt"
	"time"
)

// Intent is what the user says that the subject is meant to do. race.Intent has the
// meaning of each field. A zero field says nothing.
type Intent struct {
	Attempts                  int
	ShortestWait, LongestWait time.Duration
	Budget                    time.Duration
	Jitter                    bool
	Retries, StopsOn          []Failure
	ResetsAfter               time.Duration
	Consumer                  bool
}

// Unlimited is the Attempts of a subject that never gives up.
const Unlimited = -1

// Failure is a way for an attempt to fail. Each kind of subject has its own type for
// it, which must be comparable. Nil is the usual way, which the driver chooses.
type Failure interface {
	// String follows "fails with".
	String() string
}

// OpError is the Failure of a loop: op returns an error that the user named.
type OpError struct {
	Err     error
	Wrapped bool
}

// String is on the pointer, because an error need not be comparable.
func (e *OpError) String() string {
	if e.Wrapped {
		return fmt.Sprintf("an error that wraps %.80q", e.Err)
	}
	return fmt.Sprintf("%.80q", e.Err)
}
