//go:build !race

package drive

// RaceDetector says whether the binary was built with -race.
const RaceDetector = false

func racesReported() int { return 0 }
