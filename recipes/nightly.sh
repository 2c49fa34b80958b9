#!/bin/sh
# One night's work, the same under every CI system. Run it in a clone of a PRIVATE repository, with the night's
# exports in exports/. History is kept on a branch of that repository.
#
# It leaves the site in public/ and the summaries in summary/, and fails only if history or the site cannot be
# kept. The night's own verdict is in summary/exit-code, for a last step to exit with once the site is published.
set -eu
branch=reportgen-history
remote=${HISTORY_REMOTE:-origin}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
rm -rf .reportgen summary
mkdir -p exports summary "$work/parts"

# Exit code 2 means that there is no such branch yet. Any other failure must stop us from starting afresh.
parent=
found=0
git ls-remote --exit-code "$remote" "refs/heads/$branch" >/dev/null || found=$?
if [ "$found" = 0 ]; then
    git fetch --quiet --depth 1 "$remote" "refs/heads/$branch"
    parent=$(git rev-parse FETCH_HEAD)
    git archive "$parent" | tar -x -C "$work/parts"
    cat "$work"/parts/history.jsonl.* >"$work/history.jsonl"
    reportgen history import "$work/history.jsonl"
elif [ "$found" != 2 ]; then
    exit "$found"
fi

# Exit code 3, an unreadable export, still gives a site; the summary reports it below.
reportgen build exports --out public --public || [ $? = 3 ]

# In parts, since hosts refuse a file of 100 MB.
reportgen history export --out "$work/history.jsonl"
rm -f "$work"/parts/*
split -b 45m "$work/history.jsonl" "$work/parts/history.jsonl."
tree=$(for part in "$work"/parts/*; do
    printf '100644 blob %s\t%s\n' "$(git hash-object -w --no-filters "$part")" "$(basename "$part")"
done | git mktree)
commit=$(git -c user.name=reportgen -c user.email=reportgen@localhost commit-tree ${parent:+-p "$parent"} -m "Add a night" "$tree")
git push --quiet "$remote" "$commit:refs/heads/$branch"

code=0
reportgen summary exports --since 24h --out summary/summary.md --out summary/junit.xml --out summary/slack.json || code=$?
echo "$code" >summary/exit-code
