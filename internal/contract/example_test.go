package contract_test

import (
	"fmt"

	"github.com/retrylab/retrylab/internal/contract"
	"github.com/retrylab/retrylab/retry"
)

func ExampleCheckErrReads() {
	fmt.Println(contract.CheckErrReads(retry.RunLabelRetries))
	// Output: <nil>
}
