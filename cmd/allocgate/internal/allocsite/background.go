package allocsite

import "maps"

// Background is the whole stacks that allocate while a benchmark stands still. A
// function that both a heartbeat and the operations call is on two stacks, and only
// the heartbeat's is here.
type Background map[string]bool

// Backgrounds takes each side's profile of standing still. A goroutine that only the
// new side has is part of the change, and no background; if all are so, both results are empty.
func Backgrounds(oldStill, newStill Profile) (old, current Background) {
	old, current = Background{}, Background{}
	// A goroutine is known again by its function or, if that was renamed, by the line that allocates.
	known := map[string]bool{}
	for o := range oldStill {
		old[o.stack], known[o.goroutine], known[o.Source] = true, true, o.Source != ""
	}
	for o := range newStill {
		if known[o.goroutine] || known[o.Source] {
			current[o.stack] = true
		}
	}
	if len(current) == 0 {
		return nil, nil
	}
	return old, current
}

// Without returns the profile with the background left out.
func (p Profile) Without(background Background) Profile {
	rest := maps.Clone(p)
	maps.DeleteFunc(rest, func(o Origin, _ Amount) bool { return background[o.stack] })
	return rest
}
