package main

// accuracy is retryvet's record on public code. The findings in it were each read in
// the source, so make report keeps it and does not measure it again.
type accuracy struct {
	Labels, Method string
	Census         struct{ Repositories, Loops, Faulty, FaultyFound, CleanFlagged int }
	Repositories   []vetted
}

// vetted is what retryvet found in one repository.
type vetted struct {
	Loops                                int
	Findings, True                       int
	FindingsBeforeFixes, TrueBeforeFixes int
}

func (accuracy) FileName() string { return "retryvet-accuracy.json" }

// Total sums the repositories.
func (a accuracy) Total() (total vetted) {
	for _, r := range a.Repositories {
		total.Loops += r.Loops
		total.Findings += r.Findings
		total.True += r.True
		total.FindingsBeforeFixes += r.FindingsBeforeFixes
		total.TrueBeforeFixes += r.TrueBeforeFixes
	}
	return total
}
