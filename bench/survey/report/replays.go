package main

// replays is allocgate's record on commits of public repositories. Each verdict was read
// beside its diff, so make report keeps it and does not measure it again.
type replays struct {
	Steadiness struct{ RisesFailed, RisesRun, UnchangedPassed, UnchangedRun int }
	Replays    []struct {
		Repository, Verdict string
		ChangedLinesNotRun  int
		Right               bool
	}
}

func (replays) FileName() string { return "allocgate-replays.json" }

// replayTotals counts the replays. NotRun is of those that passed with changed lines that no benchmark ran.
type replayTotals struct{ Repositories, Right, Failed, Passed, NotRun int }

// Totals sums the replays.
func (r replays) Totals() (t replayTotals) {
	repositories := map[string]bool{}
	for _, replay := range r.Replays {
		repositories[replay.Repository] = true
		if replay.Right {
			t.Right++
		}
		if replay.Verdict != "pass" {
			t.Failed++
			continue
		}
		if t.Passed++; replay.ChangedLinesNotRun > 0 {
			t.NotRun++
		}
	}
	t.Repositories = len(repositories)
	return t
}
