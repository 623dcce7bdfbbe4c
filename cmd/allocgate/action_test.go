//go:build unix

package main

// These tests run the steps of .github/actions/check as a runner would: each with the
// variables that action.yml gives it, in a shallow checkout, against a mock of GitHub's API.

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
)

const actionDir = "../../.github/actions/check"

// job is one run of the action. Its repo is the remote, until checkOut.
type job struct {
	*repo
	remote, work string
	inputs       map[string]string
	api          *mockAPI
}

func newJob(t *testing.T) *job {
	for _, program := range []string{"bash", "jq", "curl"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("the action needs", program)
		}
	}
	r := newRepo(t)
	r.git("config", "uploadpack.allowAnySHA1InWant", "true") // as GitHub does
	return &job{repo: r, remote: r.top, api: newMockAPI(t), inputs: map[string]string{"token": "secret", "comment-key": "ci"}}
}

func (j *job) commitID() string {
	j.commit()
	return j.git("rev-parse", "HEAD")
}

// checkOut does what actions/checkout does, and gives the tools' places to scripts.
func (j *job) checkOut(commit, eventName, ref, event string, tools map[string]string) {
	j.dir, j.work = j.TempDir(), j.TempDir()
	j.git("init", "-q")
	j.git("remote", "add", "origin", "file://"+j.remote)
	j.git("fetch", "-q", "--depth=1", "origin", commit)
	j.git("checkout", "-q", "FETCH_HEAD")
	write(j, j.work+"/event", event)
	action, _ := filepath.Abs(actionDir) // The working directory exists.
	j.env = append(j.env, "GITHUB_ACTION_PATH="+action, "GITHUB_EVENT_NAME="+eventName, "GITHUB_REF="+ref,
		"GITHUB_EVENT_PATH="+j.work+"/event", "GITHUB_STEP_SUMMARY="+j.work+"/summary",
		"GITHUB_API_URL="+j.api.URL, "GITHUB_SERVER_URL=https://example.com", "GITHUB_REPOSITORY=o/r", "GITHUB_RUN_ID=1",
		"no_proxy=*")
	for name, script := range tools {
		j.script(j.work+"/bin/"+name, script)
	}
}

func (j *job) script(path, text string) {
	write(j, path, "#!/bin/sh\n"+text)
	if err := os.Chmod(path, 0o755); err != nil {
		j.Fatal(err)
	}
}

// step runs a script with the variables that action.yml sets for it, and the inputs' defaults.
func (j *job) step(script string, wantExit int) printed {
	j.Helper()
	text, err := os.ReadFile(actionDir + "/action.yml")
	step := regexp.MustCompile(`((?: {8}\w+: .*\n)*) {6}run: bash "\$GITHUB_ACTION_PATH/` + script).FindSubmatch(text)
	if step == nil {
		j.Fatalf("action.yml does not run %s: %v", script, err)
	}
	values := map[string]string{"work": j.work}
	for _, input := range regexp.MustCompile(`  ([\w-]+):\n.*\n    default: (.*)`).FindAllStringSubmatch(string(text), -1) {
		values[input[1]] = strings.Trim(input[2], `"`)
	}
	maps.Copy(values, j.inputs)
	expression := regexp.MustCompile(`\$\{\{ \S+\.([\w-]+) }}`)
	cmd := j.command("bash", "-c", `bash "$GITHUB_ACTION_PATH/`+script+`"`)
	for line := range strings.Lines(string(step[1])) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		cmd.Env = append(cmd.Env, name+"="+expression.ReplaceAllStringFunc(value, func(e string) string {
			return values[expression.FindStringSubmatch(e)[1]]
		}))
	}
	out, _ := cmd.CombinedOutput() // The exit code tells.
	if exit := cmd.ProcessState.ExitCode(); exit != wantExit {
		j.Errorf("%s: exit %d, want %d\n%s", script, exit, wantExit, out)
	}
	return printed{j.TB, string(out)}
}

func (j *job) file(name string) printed {
	text, _ := os.ReadFile(filepath.Join(j.work, name)) // A missing file says nothing.
	return printed{j.TB, string(text)}
}

// fake is a tool that writes a report, and exits.
func fake(report string, exit int) string {
	return fmt.Sprintf(`echo "$@" >&2; while [ "$1" != -markdown ] && [ "$1" != -summary ]; do shift; done
		printf '%%s\n' '%s' >"$2"; exit %d`, report, exit)
}

var passingTools = map[string]string{"retryvet": fake("### retryvet: clean", 0), "allocgate": fake("## PASS", 0)}

func pullRequest(head, fromRepository string) string {
	return fmt.Sprintf(`{"pull_request": {"number": 7, "base": {"ref": "main", "sha": "stale"},
		"head": {"sha": %q, "repo": {"full_name": %q}}}}`, head, fromRepository)
}

type comment struct {
	ID   int    `json:"id"`
	Body string `json:"body"`
	User struct {
		Type string `json:"type"`
	} `json:"user"`
}

// mockAPI is pull request 7 of o/r.
type mockAPI struct {
	*httptest.Server
	sync.Mutex
	head     string
	comments []comment
	failing  string // a method
	requests int
}

func newMockAPI(t *testing.T) *mockAPI {
	api, mux := new(mockAPI), http.NewServeMux()
	mux.HandleFunc("GET /repos/o/r/pulls/7", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"head": {"sha": %q}}`, api.head)
	})
	mux.HandleFunc("GET /repos/o/r/issues/7/comments", func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		rest := api.comments[min((page-1)*100, len(api.comments)):]
		_ = json.NewEncoder(w).Encode(append([]comment{}, rest[:min(len(rest), 100)]...))
	})
	mux.HandleFunc("POST /repos/o/r/issues/7/comments", func(_ http.ResponseWriter, r *http.Request) {
		c := comment{ID: len(api.comments)}
		c.User.Type = "Bot"
		_ = json.NewDecoder(r.Body).Decode(&c) // The tests look at the result.
		api.comments = append(api.comments, c)
	})
	mux.HandleFunc("PATCH /repos/o/r/issues/comments/{id}", func(_ http.ResponseWriter, r *http.Request) {
		id, _ := strconv.Atoi(r.PathValue("id"))
		_ = json.NewDecoder(r.Body).Decode(&api.comments[id])
	})
	api.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		api.Lock()
		defer api.Unlock()
		if api.requests++; r.Method == api.failing || r.Header.Get("Authorization") != "Bearer secret" {
			http.Error(w, "no", http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(api.Close)
	return api
}

// with reads or changes the mock between two steps.
func (api *mockAPI) with(f func()) {
	api.Lock()
	defer api.Unlock()
	f()
}

func TestActionFindsTheBase(t *testing.T) {
	j := newJob(t)
	first, forkPoint := j.commitID(), j.commitID()
	j.git("checkout", "-qb", "topic")
	j.write("topic", "")
	earlier, head := j.commitID(), j.commitID()
	j.git("checkout", "-q", "main")
	tip := j.commitID()
	j.git("checkout", "-qb", "merge")
	j.git("merge", "-q", "--no-ff", "-m", "merge", "topic")
	merge := j.git("rev-parse", "HEAD")
	push := func(before string) string {
		return fmt.Sprintf(`{"before": %q, "repository": {"default_branch": "main"}}`, before)
	}
	for _, c := range []struct{ commit, eventName, branch, event, input, want string }{
		{merge, "pull_request", "", pullRequest(head, "o/r"), "", tip},
		{head, "pull_request", "", pullRequest(head, "o/r"), "", forkPoint},
		{merge, "pull_request", "", pullRequest(head, "o/r"), first, first},
		{tip, "pull_request_target", "", pullRequest(head, "o/r"), "", ""},
		{merge, "merge_group", "", `{"merge_group": {"base_sha": "` + forkPoint + `"}}`, "", forkPoint},
		{tip, "push", "main", push(first), "", first},
		{tip, "push", "main", push(strings.Repeat("1", 40)), "", forkPoint},
		{first, "push", "main", push(strings.Repeat("0", 40)), "", ""},
		{head, "push", "topic", push(earlier), "", forkPoint},
		{tip, "push", "fresh", push(strings.Repeat("0", 40)), "", forkPoint},
	} {
		j.inputs["base"] = c.input
		j.checkOut(c.commit, c.eventName, "refs/heads/"+c.branch, c.event, passingTools)
		if c.want == "" {
			j.step("check.sh", 1).says("::error::").never("-base")
			j.file("summary").says("no commit to compare with")
		} else {
			j.step("check.sh", 0).says("run -base "+c.want+" -all-modules", "\n-base "+c.want+" -all-modules")
		}
	}
}

func TestActionAnnotatesARegressionOnTheHeadsLine(t *testing.T) {
	j := newJob(t)
	change := j.writeOps(".", op{"Op", "", allocate})
	j.commit()
	j.git("checkout", "-qb", "topic")
	change()
	head := j.commitID()
	j.git("checkout", "-q", "main")
	j.write("op.go", "// Two more\n// lines.\n"+j.read("op.go"))
	j.write("later.go", "package m\n")
	j.commit()
	j.git("merge", "-q", "-m", "merge", "topic")
	merge := j.git("rev-parse", "HEAD")
	self, _ := os.Executable() // If it fails, so does the step.
	j.checkOut(merge, "pull_request", "", pullRequest(head, "o/r"), map[string]string{
		"allocgate": beAllocgate + `=1 exec "` + self + `" "$@"`,
		"retryvet":  "echo ::error file=later.go,line=1,title=t::m; echo 'op.go:1:1: ::warning::planted' >&2; " + fake("### retryvet: clean", 0),
	})
	j.inputs["tools"], j.inputs["allocgate-args"] = "retryvet\nallocgate", "-benchtime 1x\n./..."

	out := j.step("check.sh", 1).says("\n::error file=op.go,line=4,", "\n::error title=t::m")
	if !regexp.MustCompile(`::stop-commands::\w+\nop.go:1:1 ::warning::planted`).MatchString(out.text) {
		t.Errorf("a tool's output is not quoted:\n%s", out.text)
	}
	summary := j.file("summary").says("/o/r/blob/"+merge+"/op.go#L6", "### retryvet: clean")
	if summary.never("not an ancestor"); !strings.HasPrefix(summary.text, "### allocgate: FAIL") {
		t.Errorf("the failure does not come first:\n%s", summary.text)
	}
}

func TestActionFailsUnlessEveryToolPasses(t *testing.T) {
	j := newJob(t)
	j.commit()
	head := j.commitID()
	for retryvet, want := range map[string]string{
		fake("### retryvet: 1 finding", 3): "### retryvet: 1 finding",
		"echo bad flag >&2; exit 2":        "### retryvet: did not finish\n\n    bad flag",
		"exit 0":                           "### retryvet: did not finish",
	} {
		j.inputs["instructions"], j.inputs["retryvet-args"] = "true", "$(id) *"
		j.checkOut(head, "schedule", "", "{}", map[string]string{"retryvet": retryvet, "allocgate": passingTools["allocgate"]})
		j.step("check.sh", 1).says("./... -instructions").never("uid=", "go.mod")
		j.file("report.md").says(want, "### allocgate: PASS")
	}
}

func TestActionKeepsOneComment(t *testing.T) {
	j := newJob(t)
	head, api := j.commitID(), j.api
	run := func(report string) printed {
		write(t, j.work+"/report.md", report)
		return j.step("comment.sh", 0)
	}
	last := func(wantComments int) (body printed) {
		t.Helper()
		api.with(func() {
			if len(api.comments) != wantComments {
				t.Fatalf("%d comments, want %d", len(api.comments), wantComments)
			}
			body = printed{t, api.comments[wantComments-1].Body}
		})
		return body
	}
	j.checkOut(head, "pull_request", "", pullRequest(head, "fork/r"), nil)
	run("first").says("from a fork")
	api.with(func() {
		if api.head, api.comments = head, make([]comment, 100); api.requests > 0 {
			t.Error("a fork called the API")
		}
	})

	j.checkOut(head, "pull_request", "", pullRequest(head, "o/r"), nil)
	const odd = "\"quoted\" \\n $(id) `id` %s"
	run(odd)
	copied := last(101).says(odd, head).text
	api.with(func() { api.comments[0].Body = copied }) // by someone else
	run("second")
	last(101).says("second").never(odd)

	write(t, j.work+"/part-0-allocgate.md", "### allocgate: FAIL\nand so on\n")
	run(strings.Repeat("long ", 20_000))
	last(101).says("### allocgate: FAIL", "too long")
	run("")
	last(101).says("did not finish")

	for _, method := range []string{http.MethodGet, http.MethodPatch} {
		api.with(func() { api.failing = method })
		run("third").says("::warning::")
	}
	api.with(func() { api.failing, api.head = "", "later" })
	run("stale").says("moved on")
	last(101).never("third", "stale")

	api.with(func() { api.head = head })
	j.inputs["comment-key"] = "another job"
	run("its own")
	last(102).says("its own")
}

func TestActionBuildsWithAGoThatSuitsIt(t *testing.T) {
	j := newJob(t)
	j.module("nested", "nested")
	j.checkOut(j.commitID(), "push", "", "{}", nil)
	old, current := t.TempDir(), t.TempDir()
	j.script(current+"/bin/go", `case $* in
		version) echo go version go1.21.0 linux/amd64 ;;
		*nested*GOVERSION) echo go1.31.10 ;;
		*GOVERSION) echo go1.31.9 ;;
		*) echo "$GOTOOLCHAIN $GOFLAGS $*" ;;
		esac`)
	write(t, current+"/src/_go.mod", "module std")
	write(t, current+"/pkg/tool/compile", "")
	j.script(old+"/bin/go", `case $* in
		version) echo go version go1.20.14 linux/amd64 ;;
		*download*golang.org/toolchain@v0.0.1-go1.*) echo '{"Dir": "`+current+`"}' ;;
		esac`)
	for _, root := range []string{current, old} {
		j.env = append(j.env, "PATH="+root+"/bin:"+os.Getenv("PATH"), "GOFLAGS=-mod=vendor")
		j.step("build.sh", 0).says("go1.31.10+auto", "cmd/retryvet build", "cmd/allocgate build", "benchstat").never("vendor")
	}
	j.file("go/src/go.mod").says("module std")
	for _, tools := range []string{"", "alocgate"} {
		j.inputs["tools"] = tools
		j.step("build.sh", 1).says("::error::The input tools")
	}
}
