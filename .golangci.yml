version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    misspell:
      ignore-rules: [cancelled, cancelling]
    revive:
      rules:
        - name: exported
          # The contract fixes names such as retry.RetryAction.
          arguments: [disable-stuttering-check]
        - name: package-comments
        - name: unused-parameter
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
