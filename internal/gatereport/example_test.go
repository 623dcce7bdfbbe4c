package gatereport_test

import (
	"fmt"

	"github.com/retrylab/retrylab/internal/benchlog"
	"github.com/retrylab/retrylab/internal/gate"
	"github.com/retrylab/retrylab/internal/gatereport"
)

func ExampleReport_Text() {
	v := &gate.Verdict{Problems: []*benchlog.Problem{{File: "new.txt", Line: 7, Cause: "cut off"}}}
	fmt.Print(gatereport.Report{Verdict: v, Command: "allocgate compare old.txt new.txt"}.Text())
	// Output:
	// UNUSABLE: the evidence shows neither a pass nor a regression
	//
	// new.txt:7: cut off
	//
	// Reproduce: allocgate compare old.txt new.txt
}
