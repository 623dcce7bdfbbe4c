#!/usr/bin/env bash
# Prints the commit to compare with, after fetching what a shallow checkout lacks of it.
#
#   pull_request                  the merge commit's first parent; the event's base.sha can be stale
#   merge_group                   the commit before this one in the queue
#   a push to the default branch  the commit before the push
#   any other branch              where it left the default branch, so that a second push hides nothing
set -euo pipefail

event() { jq -r "$1 // empty" "$GITHUB_EVENT_PATH"; }
commit() { git rev-parse --verify --quiet --end-of-options "$1^{commit}"; }
shallow() { [[ $(git rev-parse --is-shallow-repository) == true ]]; }
fail() { echo "$*" >&2 && exit 1; }
fetch() { git fetch --quiet --no-tags --no-recurse-submodules "$@"; }

# The parents are in the commit's text, even where a shallow clone hides them.
parent() { git cat-file commit HEAD | sed -n '/^$/q; s/^parent //p' | sed -n "$1p"; }

# fetched prints a commit, and fetches only that one if it is missing.
fetched() {
  commit "$1" && return
  if shallow; then fetch --depth=1 origin -- "$1"; else fetch origin -- "$1"; fi && commit FETCH_HEAD
}

# merge_base prints where HEAD left a ref of the remote.
merge_base() {
  if shallow; then fetch --unshallow origin "$(commit HEAD)" || return; fi
  fetch origin -- "$1" && git merge-base FETCH_HEAD HEAD
}

previous() {
  [[ $(parent 1) ]] || fail "This is the repository's first commit, so there is nothing to compare it with."
  fetched "$(parent 1)"
}

if [[ $BASE ]]; then
  fetched "$BASE"
  exit
fi

case $GITHUB_EVENT_NAME in
  pull_request | pull_request_target)
    head=$(event .pull_request.head.sha)
    if [[ $(parent 2) == "$head" ]]; then
      fetched "$head" >/dev/null # for its line numbers
      previous
    elif [[ $(commit HEAD) == "$head" ]]; then
      merge_base "refs/heads/$(event .pull_request.base.ref)"
    else
      fail "The checkout is neither the pull request's head nor its merge commit. Check out one of them, or set the input base."
    fi
    ;;
  merge_group)
    fetched "$(event .merge_group.base_sha)"
    ;;
  *)
    default=$(event .repository.default_branch) before=$(event .before)
    if [[ $default && $GITHUB_REF != "refs/heads/$default" ]]; then
      base=$(merge_base "refs/heads/$default")
      if [[ $base == "$(commit HEAD)" ]]; then previous; else echo "$base"; fi
    elif [[ $before == *[^0]* ]]; then
      fetched "$before" || previous # A force push may have taken it away.
    else
      previous
    fi
    ;;
esac
