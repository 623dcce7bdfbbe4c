package evidence

// Catch says which checks caught one specimen.
type Catch struct {
	Specimen string
	Breaks   string   // the rule that it was written to break; empty for a control
	CaughtBy []string // every check or rule that it failed
	Unsure   []string // every rule that was inconclusive
}

// ExecutorCatches are the results for the specimens in the executor's signature.
type ExecutorCatches []Catch

// FileName implements [Record].
func (ExecutorCatches) FileName() string { return "specimen-executors.json" }

// LoopCatches are the results for the specimens that race.Check takes.
type LoopCatches []Catch

// FileName implements [Record].
func (LoopCatches) FileName() string { return "specimen-loops.json" }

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
