#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Each indented `$ alltime ...` in the manual prints what stands below it, when it is run from the
# checkout. `examples.sh --update` writes today's output there. A line `<!-- omit: REGEX -->` before
# an example replaces with "..." the paragraphs of its output that match.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

PAGES=("$ROOT/README.md" "$ROOT"/docs/*.md)

# output COMMAND OMIT
output() {
	[[ $1 == *' examples/'* || $1 == *' tests/data/'* ]] ||
		fail "An example must read a file of the project. Write a live one with sudo: $1"
	(
		cd "$ROOT" || exit
		bash -o pipefail -c "$1" 2>&1 </dev/null || (($? == 3)) # a gate may fail
	) | OMIT=$2 awk -v RS= '
		ENVIRON["OMIT"] != "" && $0 ~ ENVIRON["OMIT"] { $0 = "..."; ++omitted; if (last == $0) next }
		{ print (NR > 1 ? "\n" : "") $0; last = $0 }
		END { exit ENVIRON["OMIT"] != "" && !omitted }' | sed 's/^./    &/' ||
		fail "This failed, or nothing matched what it should omit: $1"
}

# current PAGE: prints it with today's output.
current() {
	local line omit='' in_output='' blank=''

	while IFS= read -r line; do
		if [[ $in_output && $line != '    $ '* && (! $line || $line == '    '*) ]]; then
			[[ $line ]] && blank='' || blank=$'\n'
			continue
		fi
		printf '%s%s\n' "$blank" "$line"
		in_output='' blank=''
		if [[ $line =~ ^'<!-- omit: '(.*)' -->'$ ]]; then
			omit=${BASH_REMATCH[1]}
		elif [[ $line == '    $ alltime '* ]]; then
			output "${line#    $ }" "$omit"
			in_output=yes omit=''
		fi
	done <"$1"
}

test_every_example_is_current() {
	local page

	for page in "${PAGES[@]}"; do
		current "$page" >today
		diff -u "$page" today || fail "Run tests/docs/examples.sh --update, and read the text around it."
	done
}

test_the_readme_and_each_guide_have_one() {
	local page

	for page in README docs/{first-report,noise,latency,blocked,cpu-use,switches}; do
		grep -q '^    \$ alltime ' "$ROOT/$page.md" || fail "$page.md has no example"
	done
}

test_stale_output_is_replaced_and_the_text_kept() {
	local example='    $ alltime cpus --csv --columns cpu examples/two-loops.data'

	printf '%s\n' before '' "$example" '    stale' '' '    too' '' after >page
	same "$(current page)" "$(printf '%s\n' before '' "$example" '    cpu' '    0' '    1' '' after)"
}

if [[ ${1-} == --update ]]; then
	set -o pipefail
	for page in "${PAGES[@]}"; do
		text=$(current "$page") || exit
		printf '%s\n' "$text" >"$page"
	done
else
	run_cases
fi
