#!/usr/bin/env bash
# Makes the action's directory, and says whether a Go must be installed. Any Go since
# 1.21 will do: allocgate supports it, and it can fetch a newer one to build the tools.
set -euo pipefail

minor=0
if [[ $(GOTOOLCHAIN=local go version 2>/dev/null) =~ go1\.([0-9]+) ]]; then
  minor=${BASH_REMATCH[1]}
fi
{
  echo "work=$(mktemp -d "$RUNNER_TEMP/retrylab.XXXXXX")"
  if ((minor < 21)); then echo needs-go=true; fi
} >>"$GITHUB_OUTPUT"
