//go:build !race

package race

const raceDetector = false

func racesReported() int { return 0 }
