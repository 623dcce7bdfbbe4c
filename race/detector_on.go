//go:build race

package race

import "runtime"

const raceDetector = true

func racesReported() int { return runtime.RaceErrors() }
