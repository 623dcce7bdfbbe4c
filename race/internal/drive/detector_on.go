//go:build race

package drive

import "runtime"

// RaceDetector says whether the binary was built with -race.
const RaceDetector = true

func racesReported() int { return runtime.RaceErrors() }
