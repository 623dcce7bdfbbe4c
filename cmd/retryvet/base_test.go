package main

import (
	"path/filepath"
	"strings"
	"testing"
)

const (
	header = "\n\nimport (\n\t\"context\"\n\t\"time\"\n)\n\nvar _ = time.Sleep\n\nvar try func(context.Context) error\n"
	faulty = "\nfunc old(ctx context.Context) {\n\tfor try(ctx) != nil {\n\t\ttime.Sleep(time.Second)\n\t}\n}\n"
	user   = "\nfunc user(ctx context.Context) {\n\tfor try(ctx) != nil {\n\t\trest()\n\t}\n}\n"
	helper = "package a\n\nimport \"time\"\n\nfunc rest() { time.Sleep(time.Millisecond) }\n"
)

func TestBase(t *testing.T) {
	base := map[string]string{
		"a/a.go": "package a" + header + faulty + user, "a/rest.go": helper, "b/b.go": "package b" + header,
		// The base builds only with a file that git ignores.
		".gitignore": "made.go\n", "a/made.go": "package a\n\nconst made = 1\n", "a/uses.go": "package a\n\nconst _ = made\n",
	}
	dir := newModule(t, base)
	for _, args := range []string{"init", "add .", "-c user.name=a -c user.email=a@example.com -c commit.gpgsign=false commit -m base"} {
		runIn(t, dir, "git", strings.Fields(args)...).expect(t, 0)
	}
	renamed, edited := strings.Replace(faulty, "old", "other", 1), strings.Replace(faulty, "Second", "Minute", 1)
	for _, c := range []struct {
		name, a, b, rest string
		exitCode         int
		texts            []string
	}{
		{"moved and renamed", user, renamed, helper, 0, []string{"not shown: 1 finding that HEAD has too"}},
		{"edited", user + edited, "", helper, 0, nil},
		{"copied", faulty + user, faulty, helper, 3, []string{"b/b.go:", "!a/a.go:"}},
		{"caused by a helper", faulty + user, "", strings.Replace(helper, "Millisecond", "Second", 1), 3, []string{"the wait in rest", "!time.Sleep"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			writeFile(t, filepath.Join(dir, "a/a.go"), "package a"+header+c.a)
			writeFile(t, filepath.Join(dir, "b/b.go"), "package b"+header+c.b)
			writeFile(t, filepath.Join(dir, "a/rest.go"), c.rest)
			runIn(t, dir, retryvet, "-base", "HEAD", "./...").expect(t, c.exitCode, c.texts...)
		})
	}
	t.Run("absolute pattern, merge base", func(t *testing.T) {
		runIn(t, dir, retryvet, "-base", "HEAD...", filepath.Join(dir, "a")).expect(t, 3, "the wait in rest", "!time.Sleep")
	})
}
