package gitref_test

import (
	"context"
	"fmt"

	"github.com/retrylab/retrylab/internal/gitref"
)

func ExampleRepository_Resolve() {
	_, err := gitref.Repository{Top: "no-repository"}.Resolve(context.Background(), "mian")
	fmt.Println(err)
	// Output: unknown ref "mian"; check the name with git branch -a, and run git fetch if it is on a remote
}
