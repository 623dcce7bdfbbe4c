// Package upload has the loop whose findings README.md shows.
package upload

import (
	"context"
	"time"
)

func upload(ctx context.Context, put func(context.Context) error) (err error) {
	for range 3 {
		if err = put(ctx); err == nil {
			return nil
		}
		time.Sleep(time.Second)
	}
	return err
}
