package race

import (
	"fmt"
	"go/format"
	"strings"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

// sourceOf returns the option that expects the intent, as Go source. Its failures are
// statuses. The errors of a loop have no source, so those that were stated get a reminder.
func sourceOf(seen, stated record.Intent) string {
	var fields []string
	add := func(set bool, name, value string) {
		if set {
			fields = append(fields, fmt.Sprintf("%s: %s,\n", name, value))
		}
	}
	add(seen.Attempts == Unlimited, "Attempts", "race.Unlimited")
	add(seen.Attempts > 0, "Attempts", fmt.Sprint(seen.Attempts))
	add(seen.ShortestWait > 0, "ShortestWait", durationSource(seen.ShortestWait))
	add(seen.LongestWait > 0, "LongestWait", durationSource(seen.LongestWait))
	add(seen.Budget > 0, "Budget", durationSource(seen.Budget))
	add(seen.Jitter, "Jitter", "true")
	add(len(seen.Retries) > 0, "Retries", statusesSource(seen.Retries))
	add(len(seen.StopsOn) > 0, "StopsOn", statusesSource(seen.StopsOn))
	add(seen.Consumer, "Consumer", "true")
	if len(fields) == 0 {
		return ""
	}
	if len(stated.Retries) > 0 && len(seen.Retries) == 0 {
		fields = append(fields, "// and your Retries\n")
	}
	source, _ := format.Source(fmt.Appendf(nil, "race.Expect(race.Intent{\n%s})", strings.Join(fields, ""))) // It parses.
	return string(source)
}

func durationSource(d time.Duration) string {
	for _, unit := range []struct {
		length time.Duration
		name   string
	}{
		{time.Hour, "Hour"}, {time.Minute, "Minute"}, {time.Second, "Second"},
		{time.Millisecond, "Millisecond"}, {time.Microsecond, "Microsecond"},
	} {
		switch {
		case d == unit.length:
			return "time." + unit.name
		case d%unit.length == 0:
			return fmt.Sprintf("%d * time.%s", d/unit.length, unit.name)
		}
	}
	return fmt.Sprintf("%d * time.Nanosecond", d)
}

func statusesSource(statuses []record.Failure) string {
	var calls []string
	for _, status := range statuses {
		calls = append(calls, fmt.Sprintf("race.Status(%v)", status))
	}
	return "[]error{" + strings.Join(calls, ", ") + "}"
}
