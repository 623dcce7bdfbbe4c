package allocsite_test

import (
	"fmt"

	"github.com/retrylab/retrylab/internal/allocsite"
)

func ExampleSites() {
	line := allocsite.Origin{Position: allocsite.Position{File: "label.go", Line: 12}}
	short := allocsite.Run{Profile: allocsite.Profile{line: {Allocs: 510}}}
	long := allocsite.Run{Profile: allocsite.Profile{line: {Allocs: 520}}}
	site := allocsite.Sites(allocsite.NewRound(short, long, 10_000), 10_000)[0]
	fmt.Println(site.File, site.Line, site.PerOp.Allocs)
	// Output: label.go 12 0.001
}
