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

// ClientCatches are the results for the specimens that race.CheckHTTP takes.
type ClientCatches []Catch

// FileName implements [Record].
func (ClientCatches) FileName() string { return "specimen-clients.json" }
