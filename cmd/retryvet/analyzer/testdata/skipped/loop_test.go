package skipped

import (
	"context"
	"time"
)

func inTestFile(ctx context.Context, try func() error) {
	for try() != nil {
		time.Sleep(time.Second)
	}
}
