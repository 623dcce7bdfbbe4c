package golangci

import (
	"testing"

	"github.com/golangci/plugin-module-register/register"
)

func TestSettingsBecomeFlags(t *testing.T) {
	newPlugin, err := register.GetPlugin("retryvet")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := newPlugin(map[string]any{"tise": true}); err == nil {
		t.Error("a misspelt setting was accepted")
	}
	p, err := newPlugin(map[string]any{"ties": true})
	if err != nil {
		t.Fatal(err)
	}
	analyzers, err := p.BuildAnalyzers()
	if err != nil || len(analyzers) != 1 || analyzers[0].Flags.Lookup("ties").Value.String() != "true" {
		t.Errorf("got %v, %v", analyzers, err)
	}
}
