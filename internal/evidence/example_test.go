package evidence_test

import (
	"fmt"

	"github.com/retrylab/retrylab/internal/evidence"
)

func ExampleRecord() {
	var r evidence.Record = evidence.Soak{}
	fmt.Println(r.FileName())
	// Output: soak.json
}
