// Package clean has a correct loop, and a faulty one in its tests.
package clean

import "time"

func await(isReady func() bool) {
	for !isReady() {
		time.Sleep(time.Second)
	}
}
