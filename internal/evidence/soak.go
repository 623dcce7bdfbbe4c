package evidence

// Soak is the result of the HTTP soak.
type Soak struct {
	Intents, Posts, Labels int
	MostPosts              int // for one intent

	// The faults injected: 503, 408, 401, a lost connection, and the caller's cancel.
	Refused, TimedOut, Denied, Dropped, HungUp int

	// How the intents ended.
	Created, LookedUp, Rejected, Exhausted, Cancelled int
	// Intents that ended in a cancel, or in a 401 to a retry, and had a label all the same.
	CancelledWithLabel, DeniedWithLabel int

	// What must not happen.
	Duplicates, Disagreements, RejectedWithLabel int

	// The same soak on a client that changes its key.
	FaultyIntents, FaultyDuplicates int
}

// FileName implements [Record].
func (Soak) FileName() string { return "soak.json" }
