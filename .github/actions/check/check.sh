#!/usr/bin/env bash
# Runs the tools on the change. It prints their annotations, writes $WORK/report.md and
# the job summary, and fails if any tool does not pass.
set -uo pipefail
export PATH=$WORK/bin:$PATH

# quoted prints its input so that the runner reads no command in it. It also drops the
# colon after a position, by which setup-go would annotate that line a second time.
quoted() {
  local token
  token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
  echo "::stop-commands::$token"
  sed -uE 's/(\.go:[0-9]+:[0-9]+): /\1 /'
  printf '\n::%s::\n' "$token"
}

# failure prints a report for a step that left none, given a heading and the step's log.
failure() {
  printf '### %s\n\n' "$1"
  tail -n 20 "$2" | cut -c 1-500 | tr -d '\r' | sed 's/^/    /'
}

publish() {
  for part in "$WORK"/part-*.md; do cat "$part" && echo; done | tee "$WORK/report.md" >>"$GITHUB_STEP_SUMMARY"
}

# line_in_head prints the line of $head that a file's line in HEAD is, or the nearest
# one. It prints nothing if $head lacks the file.
line_in_head() {
  git cat-file -e "$head:$1" 2>/dev/null || return 0
  git diff --no-ext-diff --no-color --unified=0 HEAD "$head" -- ":(top,literal)$1" | awk -v line="$2" '
    /^@@ / {
      old_length = split(substr($2, 2), old, ",") > 1 ? old[2] : 1
      new_length = split(substr($3, 2), new, ",") > 1 ? new[2] : 1
      if (line >= old[1] + (old_length ? old_length : 1)) shift += new_length - old_length
      else if (line >= old[1] && old_length) replaced_by = new[1] ? new[1] : 1
    }
    END { print replaced_by ? replaced_by : line + shift }'
}

# annotate passes on a tool's annotations. The tools read the merge commit, but GitHub
# shows annotations on the pull request's head, where lines may have other numbers.
annotate() {
  local position='^(::[a-z]+ )file=([^,]*),line=([0-9]+),(.*)' text level file line rest name
  grep -aE '^::(error|warning|notice) ' | while IFS= read -r text; do
    if [[ $head && $text =~ $position ]]; then
      level=${BASH_REMATCH[1]} file=${BASH_REMATCH[2]} line=${BASH_REMATCH[3]} rest=${BASH_REMATCH[4]}
      name=${file//%2C/,} name=${name//%3A/:} name=${name//%25/%}
      line=$(line_in_head "$name" "$line")
      text=$level${line:+file=$file,line=$line,}$rest
    fi
    printf '%s\n' "$text"
  done
}

if ! base=$(bash "$GITHUB_ACTION_PATH/base.sh" 2>"$WORK/base.log"); then
  echo "::error::retrylab found no commit to compare with"
  quoted <"$WORK/base.log"
  failure "retrylab found no commit to compare with" "$WORK/base.log" >"$WORK/part-base.md"
  publish
  exit 1
fi
head=$(jq -r '.pull_request.head.sha // empty' "$GITHUB_EVENT_PATH")
git cat-file -e "$head" 2>/dev/null || head= # The input base can leave it unfetched.
GITHUB_SHA=$(git rev-parse HEAD)             # The reports link to the commit that they read.
export GITHUB_SHA

failed=0
read -rd '' -a names <<<"$TOOLS"
for tool in "${names[@]}"; do
  part=$WORK/$tool.md log=$WORK/$tool.log
  if [[ $tool == retryvet ]]; then
    read -rd '' -a args <<<"-annotations $RETRYVET_ARGS"
    args=(-base "$base" -all-modules -markdown "$part" "${args[@]}")
  else
    read -rd '' -a args <<<"-format github $ALLOCGATE_ARGS"
    if [[ $INSTRUCTIONS == true ]]; then args+=(-instructions); fi
    args=(run -base "$base" -all-modules -summary "$part" "${args[@]}")
  fi
  echo "$tool, against $base:"
  # Standard error has the progress, so it is shown as it comes.
  "$tool" "${args[@]}" 2>&1 >"$WORK/$tool.out" | tee "$log" | quoted
  status=${PIPESTATUS[0]}
  grep -av '^::' "$WORK/$tool.out" | quoted
  annotate <"$WORK/$tool.out"
  if [[ ! -s $part ]]; then
    failure "did not finish" "$log" >"$part"
    status=1
  fi
  if ((status != 0)); then failed=1; fi
  # The parts are sorted by name, so that what failed comes first. Each is headed by its tool.
  sed -E "1s/^#+ ($tool: )?/### $tool: /" "$part" >"$WORK/part-$((status == 0))-$tool.md"
done
publish
exit "$failed"
