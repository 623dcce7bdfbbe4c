// Code generated for this test. DO NOT EDIT.

package included

import (
	"context"
	"time"
)

func inGeneratedFile(ctx context.Context, try func() error) {
	for try() != nil {
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
}
