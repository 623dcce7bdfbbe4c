package drive

import (
	"os"
	"path/filepath"
	"testing"
)

func TestDependencyOf(t *testing.T) {
	replaced := filepath.ToSlash(t.TempDir())
	if err := os.WriteFile(replaced+"/go.mod", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	here, err := filepath.Abs("module.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ function, file, want string }{
		{"example.com/backoff/v4.retry[...]", "/mod/example.com/backoff/v4@v4.3.0/retry.go", "example.com/backoff/v4"},
		{"example.com/kit/wait.(*T).Run", "example.com/kit@v1.0.0/wait/run.go", "example.com/kit"},
		{"gopkg.in/retry%2ev1.Do.func1", "/mod/gopkg.in/retry.v1@v1.0.3/do.go", "gopkg.in/retry.v1"},
		{"example.com/kit/wait.Run", replaced + "/wait/run.go", "example.com/kit"},
		{"example.com/kit/wait.Run", "/shop/vendor/example.com/kit/wait/run.go", "example.com/kit/wait"},
		{"github.com/retrylab/retrylab/race/internal/drive_test.f", filepath.ToSlash(here), ""},
		{"net/http.(*persistConn).roundTrip", "/go/src/net/http/transport.go", ""},
	} {
		if got := dependencyOf(c.function, c.file); got != c.want {
			t.Errorf("%s in %s: got %q, want %q", c.function, c.file, got, c.want)
		}
	}
}
