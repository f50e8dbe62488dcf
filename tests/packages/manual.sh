#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The man page agrees with the help, and the version and the Debian package with the rest.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

PAGE=$BUILD/packaging/alltime.1

# render PAGE: sets $out. Any warning fails.
render() {
	run 0 groff -man -ww -Tascii -P-cbou -rLL=300n "$1"
	same "$err" ""
}

test_the_page_has_every_entry_of_the_help() {
	local line count=0

	render "$PAGE"
	while read -r line; do
		has "$out" "$line"
		((++count))
	done < <(COLUMNS=1000 alltime --help | grep '^  ' | sed -E 's/  [a-z]+: / /' | tr -s ' ')
	((count > 50))
	lacks "$out" "See alltime --help"
}

test_the_page_says_where_an_option_applies() {
	render "$PAGE"
	has "$out" "--format NAME html, perfetto, folded or sqlite (only in export)"
	[[ $(grep -A 2 -- '^ *--from TIME' <<<"$out") =~ \(not\ in\ record,.*top\) ]] || fail "$out"
}

# The unit's Documentation= leads here.
test_the_page_explains_the_service_and_the_signals() {
	local word

	render "$PAGE"
	has "$out" "$(sed -n 's/^EnvironmentFile=-//p' "$ROOT/packaging/alltime.service") The service's"
	has "$out" "http://$(alltime serve --help | grep -m 1 -oE '127[0-9.:]+')/metrics"
	for word in $(grep -ohE 'SIG(INT|TERM|HUP|USR.)' "$ROOT"/docs/{serve,flight-recorder}.md) \
		alltime.service ReadWritePaths= SupplementaryGroups= alerts.yml; do
		has "$out" "$word"
	done
}

test_a_cross_build_has_a_page_too() {
	"$ROOT/packaging/make-manual" "$ROOT/packaging/alltime.1.in" "$ROOT/CHANGELOG.md" >page
	render page
	has "$out" "SYNOPSIS See alltime --help"
	has "$out" "EXIT STATUS"
}

test_versions_and_dates_agree() {
	local version date

	run 0 alltime --version
	[[ $out =~ ^alltime\ ([0-9]+\.[0-9]+\.[0-9]+) ]]
	version=${BASH_REMATCH[1]}
	has "$(head -n 1 "$ROOT/debian/changelog")" "alltime ($version) "
	date=$(date -u +%F -d "$(sed -n '/^ -- /{ s/.*>  //p; q }' "$ROOT/debian/changelog")")
	same "$(grep -m 1 '^## [0-9]' "$ROOT/CHANGELOG.md")" "## $version ($date)"
	has "$(grep '^\.TH' "$PAGE")" "$date \"alltime $version\""
}

test_the_package_declares_what_the_build_needs() {
	# The rest come with build-essential or meson, or are for the tests.
	same "$(sed -nE '/^Build-Depends:/,/^[A-Z]/s/^ ([^ ,]+),$/\1/p' "$ROOT/debian/control" | sort)" \
		"$(awk '$1 == "build" { print $2 }' "$ROOT/scripts/packages.txt" |
			grep -vxE 'make|gcc|libc6-dev|ninja-build|check' | sort)"
}

run_cases
