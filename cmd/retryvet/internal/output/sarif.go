package output

// This file writes as much of SARIF 2.1.0 as code scanning reads.

import (
	"net/url"

	"github.com/retrylab/retrylab/cmd/retryvet/analyzer"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/rules"
)

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name  string      `json:"name"`
			Rules []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations []sarifInvocation `json:"invocations"`
	Results     []sarifResult     `json:"results"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule struct {
	ID               string    `json:"id"`
	ShortDescription sarifText `json:"shortDescription"`
}

type sarifInvocation struct {
	IsSuccessful  bool          `json:"executionSuccessful"`
	Notifications []sarifResult `json:"toolExecutionNotifications,omitempty"`
}

type sarifResult struct {
	RuleID    string          `json:"ruleId,omitempty"`
	Level     string          `json:"level"`
	Message   sarifText       `json:"message"`
	Locations []sarifLocation `json:"locations,omitempty"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine   int `json:"startLine"`
			StartColumn int `json:"startColumn,omitempty"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

// SARIF is for code scanning.
func (r Report) SARIF() string {
	run := sarifRun{Results: []sarifResult{}, Invocations: []sarifInvocation{{IsSuccessful: len(r.Problems) == 0}}}
	tool := &run.Tool.Driver
	tool.Name = analyzer.Analyzer.Name
	for _, rule := range rules.All {
		tool.Rules = append(tool.Rules, sarifRule{rule.Name, sarifText{rule.Fault}})
	}
	tool.Rules = append(tool.Rules, sarifRule{analyzer.UnusedIgnore, sarifText{"a directive silences nothing"}})
	for _, problem := range r.Problems {
		run.Invocations[0].Notifications = append(run.Invocations[0].Notifications, sarifResult{Level: "error", Message: sarifText{problem}})
	}
	for _, f := range r.Findings {
		var at sarifLocation
		at.Physical.Artifact.URI = (&url.URL{Path: r.Path(f.File)}).String()
		at.Physical.Region.StartLine, at.Physical.Region.StartColumn = f.Line, f.Column
		run.Results = append(run.Results, sarifResult{f.Category, "error", sarifText{advice(f)}, []sarifLocation{at}})
	}
	return indented(sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}
