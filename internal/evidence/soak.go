package evidence

// Soak is the result of the HTTP soak.
type Soak struct {
	Intents, Posts, Labels          int
	Refused, Dropped, HungUp        int // faults injected
	Created, LookedUp               int // how intents ended
	Exhausted, Cancelled            int
	CancelledWithLabel              int
	Duplicates, Disagreements       int
	MostPosts                       int // for one intent
	FaultyIntents, FaultyDuplicates int // of a client that changes its key
}

// FileName implements [Record].
func (Soak) FileName() string { return "soak.json" }
