#!/usr/bin/env bash
# Keeps one comment on the pull request up to date with $WORK/report.md. The verdict
# does not depend on it, so whatever goes wrong here is a warning.
set -uo pipefail
readonly longest_comment=65000 # GitHub allows 65,536 characters.

event() { jq -r "$1 // empty" "$GITHUB_EVENT_PATH"; }
give_up() {
  echo "::warning::retrylab could not $1. The report is in the job summary. A comment needs pull-requests: write."
  exit 0
}

# api METHOD PATH [CURL FLAGS] keeps the token off the command line, where other processes could read it.
api() {
  curl --silent --show-error --fail --max-time 30 --request "$1" --header @- \
    --header 'Accept: application/vnd.github+json' --header 'Content-Type: application/json' \
    "${@:3}" "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/$2" <<<"Authorization: Bearer $TOKEN"
}

number=$(event .pull_request.number) head=$(event .pull_request.head.sha)
[[ $number ]] || exit 0
if [[ $GITHUB_EVENT_NAME == pull_request && $(event .pull_request.head.repo.full_name) != "$GITHUB_REPOSITORY" ]]; then
  echo "A pull request from a fork cannot comment. The report is in the job summary."
  exit 0
fi

# A slow run must not write over the report on a later push.
latest=$(api GET "pulls/$number" | jq -er .head.sha) || give_up "read the pull request"
if [[ $latest != "$head" ]]; then
  echo "The pull request has moved on, so this run leaves the comment alone."
  exit 0
fi

marker="<!-- retrylab $(cksum <<<"$KEY" | cut -d ' ' -f 1) -->"
footer="<sub>For $head, from [this run]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID).</sub>"
{
  echo "$marker"
  if [[ ! -s $WORK/report.md ]]; then
    printf '### retrylab did not finish\n\nThe log of the run says why.\n'
  elif (($(wc -c <"$WORK/report.md") <= longest_comment)); then
    cat "$WORK/report.md"
  else
    for part in "$WORK"/part-*.md; do head -n 1 "$part"; done
    printf '\nThe report is too long for a comment. The summary of the run has all of it.\n'
  fi
  printf '\n%s\n' "$footer"
} | jq -Rs '{body: .}' >"$WORK/comment.json"

# Anyone can write the marker, so it counts only in a comment by a bot or a member.
for ((page = 1; ; page++)); do
  comments=$(api GET "issues/$number/comments?per_page=100&page=$page") || give_up "list the comments"
  id=$(jq -r --arg marker "$marker" 'first(.[] | select(.body | startswith($marker))
    | select(.user.type == "Bot" or (.author_association | IN("OWNER", "MEMBER", "COLLABORATOR"))) | .id)' <<<"$comments") ||
    give_up "read the comments"
  if [[ $id ]] || (($(jq length <<<"$comments") < 100)); then break; fi
done

method=POST path=issues/$number/comments
if [[ $id ]]; then method=PATCH path=issues/comments/$id; fi
api "$method" "$path" --data-binary "@$WORK/comment.json" >/dev/null || give_up "write its comment"
