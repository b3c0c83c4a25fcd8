#!/usr/bin/env bash
# The manual and the man page name every flag and JSON key, and the manual's commands work.
set -euo pipefail
cd "$TERCET_SOURCE_DIR"
PATH=$TERCET_BUILD_DIR:$PATH

fail() {
  echo "$1" >&2
  exit 1
}

flags=$(tercet --help | grep -oE -- '--[A-Za-z][-A-Za-z]*' | sort -u)
entries=$(sed -n '/^\.SH OPTIONS/,$ { /^\.TP/ { n; p } }' "$TERCET_BUILD_DIR/tercet.1")
for flag in $flags; do
  grep -qE -- "\`${flag}[\` ]" docs/command.md docs/atrip.md || fail "the manual lacks $flag"
  grep -qwF -- "${flag//-/\\-}" <<<"$entries" || fail "the man page has no entry for $flag"
done

job=(examples/water --backend cpu --nocheckpoint --json -)
keys=$({ tercet "${job[@]}" && tercet "${job[@]}" --dry-run; } | sed -n 's/^ *"\([a-z_0-9]*\)":.*/\1/p')
for key in $keys; do
  grep -qF "\`$key\`" docs/command.md || fail "the manual lacks the key $key"
done

eval "$(grep -E '^    tercet .*--dry-run' docs/command.md)" | grep Predicted

# Water has no vertex, so a small synthetic job stands in where CCSD is solved.
solved='s|FOLDER --solve-ccsd|--no 2 --nv 5 --naux 9 --solve-ccsd|'
readme=$(sed -n "$solved; s|FOLDER|examples/water|; s|build/||; s|^    mpirun -np|    $MPIEXEC -n|; s|^    \(.*tercet [^#]*\).*|\1|p" README.md)
[[ $(eval "$(awk '{ print $0, "--nocheckpoint" }' <<<"$readme")" | grep -cE '^(Energy:|Predicted)') == 4 ]] || fail "a command in the README does not work"

eval "$(sed -n "s|^    ||; T; s|^mpirun -np|$MPIEXEC -n|; p" docs/atrip.md)" |
  awk -v expected="$(cat examples/water/reference.txt)" \
    '/^Energy:/ { right = ($2 - expected) ^ 2 < 1e-22 } END { exit !right }' ||
  fail "the example in docs/atrip.md does not give water's energy"

# Jobs that take a GPU, or minutes, shrink to water's size. Slurm's commands have their own suite.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r examples/water "$work/FOLDER"
examples=$(sed -nE 's/^    ((mpirun -np [0-9]+ )?tercet(-bench [a-z]+)? (FOLDER|-)( ?[^ ]+)*).*/\1/p' \
  docs/{clusters,command,benchmarks}.md | grep -v -e '\[' -e --dry-run |
  sed -E "s|^mpirun -np [0-9]+|$MPIEXEC -n 2|; s|--no 40 --nv 400|--no 4 --nv 13|; s|-e 1G|-e 4K|;
    $solved; s|--no 30 --nv 486 --naux 1308|--no 2 --nv 5 --naux 9|; s|--tile 4|--tile 1|; s|/scratch|.|; s|,64,256,1024||;
    s/bench (engine|transfer)/& --seconds 0.05/" | sort -u)
(($(wc -l <<<"$examples") == 11)) || fail "expected 11 examples, found: $examples"
cd "$work"
while read -r example; do
  eval "$example" </dev/null || fail "this example does not work: $example"
done <<<"$examples"
