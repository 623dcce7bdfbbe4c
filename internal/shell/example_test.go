package shell_test

import (
	"fmt"

	"github.com/retrylab/retrylab/internal/shell"
)

func ExampleJoin() {
	fmt.Println(shell.Join("go", "test", "-run", shell.Exactly("TestA/it's_(b)"), ""))
	// Output: go test -run '^TestA$/^it'\''s_\(b\)$' ''
}
