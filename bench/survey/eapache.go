package survey

import (
	"time"

	"github.com/eapache/go-resiliency/retrier"

	"github.com/retrylab/retrylab/internal/story"
)

// The library takes a list of waits.
func eapache(wait time.Duration) story.Loop {
	return retrier.New(retrier.ConstantBackoff(2, wait), nil).RunCtx
}
