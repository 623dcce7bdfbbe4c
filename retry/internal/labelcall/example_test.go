package labelcall

import (
	"context"
	"fmt"
	"time"

	"github.com/retrylab/retrylab/retry"
)

func Example() {
	// This server is busy once. Then it stores the label, and its answer is lost.
	server := startServer(inOrder(busy, reply{commit: true}))
	defer server.Close()

	var timers retry.TimerPool
	client := &Client{BaseURL: server.URL, NewTimer: timers.NewTimer}
	intent := Intent{RequestID: "r-1", ParcelID: "p-1", IdempotencyKey: "3f9c"}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	result, err := client.Create(ctx, intent)
	fmt.Println(result.Attempts, "attempts:", result.Decision.Action, err)
	if result.Decision.Action == retry.ActionLookup {
		fmt.Println(client.Lookup(ctx, intent))
	}
	// Output:
	// 2 attempts: lookup <nil>
	// L1 <nil>
}
