#!/usr/bin/env bash
# Builds the tools into $WORK/bin, from the ref of retrylab that the workflow names.
set -euo pipefail
retrylab=$GITHUB_ACTION_PATH/../../..
export PATH=$WORK/bin:$PATH
mkdir -p "$WORK/bin"

if ! [[ $(GOTOOLCHAIN=local go version 2>/dev/null) =~ go1\.([0-9]+) ]]; then
  echo "::error::There is no Go on PATH. Add actions/setup-go before this step" && exit 1
fi

# setup-go installs whatever an old go.mod names. A Go before 1.21 cannot switch to a newer
# one, but it can download one as a module, and verify it. Only this action's steps see it.
if ((BASH_REMATCH[1] < 21)); then
  version=$(sed -n 's/^go //p' "$retrylab/cmd/allocgate/go.mod")
  module=golang.org/toolchain@v0.0.1-go$version.$(go env GOHOSTOS)-$(go env GOHOSTARCH)
  if ! downloaded=$(cd "$WORK" && GO111MODULE=on GOFLAGS='' GOWORK=off go mod download -json "$module"); then
    echo "::error::This Go is too old, and could not download go$version: $(jq .Error <<<"$downloaded")" && exit 1
  fi
  cp -R "$(jq -r .Dir <<<"$downloaded")" "$WORK/go"
  # A module can hold neither programs nor other modules, so the go command mends these too.
  chmod -R u+w "$WORK/go"
  chmod -R +x "$WORK/go/bin" "$WORK/go/pkg/tool"
  find "$WORK/go/src" -name _go.mod | while read -r file; do cp "$file" "${file%_go.mod}go.mod"; done
  ln -s "$WORK/go/bin/go" "$WORK/bin/go"
  hash -r
fi

# retryvet cannot read code for a newer Go than its own. So start from the newest Go that
# any module here is built with; +auto goes on to a newer one if retrylab needs it.
newest=$(
  {
    go env GOVERSION
    git ls-files -z -- ':(glob)**/go.mod' ':(exclude,glob)**/testdata/**' | while IFS= read -r -d '' file; do
      go -C "$(dirname "$file")" env GOVERSION
    done
  } 2>/dev/null | grep -oE '^go1\.[0-9]+(\.[0-9]+|rc[0-9]+)' | sort -V | tail -n 1
) || true # The tools themselves report a module that is broken.

# The workflow's settings are meant for its own code.
build() {
  GOTOOLCHAIN=${newest:-local}+auto GOFLAGS=-buildvcs=false GOWORK=off GOOS='' GOARCH='' CGO_ENABLED=0 \
    go -C "$retrylab/cmd/$1" build -o "$WORK/bin/" "${@:2}"
}

read -rd '' -a names <<<"$TOOLS" || true # It fails at the end of its input.
for tool in "${names[@]:-}"; do
  case $tool in
    retryvet) build retryvet . ;;
    allocgate) build allocgate . golang.org/x/perf/cmd/benchstat ;;
    *) echo "::error::The input tools must name retryvet, allocgate or both" && exit 1 ;;
  esac
done

case $INSTRUCTIONS in
  false) ;;
  true)
    if ! command -v valgrind >/dev/null; then
      as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }
      as_root apt-get update -q
      as_root apt-get install -qy --no-install-recommends valgrind
    fi
    ;;
  *) echo "::error::The input instructions must be true or false" && exit 1 ;;
esac
