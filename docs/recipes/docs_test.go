package shop

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var pages = []string{"../../README.md", "../checking-your-loop.md", "../checking-an-http-client.md"}

func TestEverySnippetIsCompiledHere(t *testing.T) {
	compiled := read(t, "loops_test.go") + read(t, "http_test.go") + read(t, "sdk_test.go") + read(t, "sdk.go")
	for _, page := range pages {
		for _, snippet := range blocks(t, page, "go") {
			if !strings.Contains(compiled, snippet) {
				t.Errorf("%s has Go code that no test here has:\n%s", page, snippet)
			}
		}
	}
}

func TestEveryOutputIsReal(t *testing.T) {
	outputs := []string{
		outputAfterEdit(t, "TestMyRetry", "shop.go", "case <-time.After(d):\n", "case <-time.After(d):\nreturn nil\n"),
		outputAfterEdit(t, "TestMyRetry", "shop.go", "5*time.Second", "5*time.Minute"),
		outputAfterEdit(t, "TestClient", "http_test.go", `"retry-after/obsolete-date", `, ""),
		// Each command's own tests keep its file true.
		read(t, "../../cmd/allocgate/testdata/readme-output.txt"),
		read(t, "../../cmd/retryvet/testdata/readme-output.txt"),
	}
	printed := steady(strings.Join(outputs, "\n"))
	for _, page := range pages {
		for _, block := range blocks(t, page, "text") {
			if !strings.Contains(printed, steady(block)) {
				t.Errorf("%s shows\n%s\nwhich is no part of\n%s", page, block, printed)
			}
		}
	}
}

// outputAfterEdit runs a test that fails once the file is edited. The edit is made in an overlay.
func outputAfterEdit(t *testing.T, test, file, old, replacement string) string {
	dir := t.TempDir()
	edited, overlay := filepath.Join(dir, file), filepath.Join(dir, "overlay.json")
	write(t, edited, []byte(strings.Replace(read(t, file), old, replacement, 1)))
	text, err := json.Marshal(map[string]map[string]string{"Replace": {file: edited}})
	if err != nil {
		t.Fatal(err)
	}
	write(t, overlay, text)

	cmd := exec.CommandContext(t.Context(), "go", "test", "-race", "-v", "-overlay", overlay, "-run", "^"+test+"$")
	out, err := cmd.CombinedOutput()
	if err == nil {
		t.Fatalf("%s passes after the edit:\n%s", test, out)
	}
	return string(out)
}

var varying = regexp.MustCompile(`broke in \d+ of \d+|\w+day, [-\w]+ [:\d]+ GMT|came [.\d]+s early`)

// steady leaves out the spacing, and what differs from run to run.
func steady(output string) string {
	return strings.Join(strings.Fields(varying.ReplaceAllString(output, "")), " ")
}

// blocks returns the page's fenced blocks in one language.
func blocks(t *testing.T, page, language string) (found []string) {
	fenced := regexp.MustCompile("(?ms)^```" + language + "\n(.*?)^```$")
	for _, match := range fenced.FindAllStringSubmatch(read(t, page), -1) {
		found = append(found, match[1])
	}
	if len(found) == 0 {
		t.Errorf("%s has no %s block", page, language)
	}
	return found
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func write(t *testing.T, path string, text []byte) {
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
}
