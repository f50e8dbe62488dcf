#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Text traces as users bring them: mailed, pasted, saved on Windows, or cut.
# shellcheck source=tests/import/traces.sh
source "$(dirname "$0")/traces.sh"

FORMS=(tracefs trace-cmd-report perf-script babeltrace2)

# A stretch of each form with wake-ups, interrupts, forks, execs and exits.
sample() {
	zstd -dc "$LAB/c-pthreads-6.1/$1.txt.zst" | awk '!/statedump/ && !done; /sched_switch/ && ++switches == 400 { done = 1 }'
}

# reads_the_same COMMAND...: a filter that must change nothing in the books, nor cause a warning.
reads_the_same() {
	local form

	for form in "${FORMS[@]}"; do
		if [[ ! -f $SCRATCH/$form ]]; then
			sample "$form" >"$SCRATCH/$form"
			raw_books "$SCRATCH/$form" >"$SCRATCH/$form.books"
		fi
		"$@" <"$SCRATCH/$form" >changed
		raw_books changed | diff "$SCRATCH/$form.books" - >differences ||
			fail "$form through $*:" "$(head -n 6 differences)"
	done
}

raw_books() {
	alltime threads --json "$1"
	alltime cpus --json "$1"
}

with_prose() {
	printf 'Hi,\n\nsee the sched_switch events below [1]: CPU 1 ==> idle?\n\n'
	cat
	printf '\nAny idea why?\n\n-- \nA. User'
}

mailed() {
	with_prose | fmt -s -w "$1" -g "$1"
}

quoted() {
	mailed 72 | sed 's/^/> > /'
}

in_utf16() {
	sed 's/$/\r/' | iconv -t "UTF-16$1" | cat <(printf '%b' "$2") -
}

# As a terminal's selection gives it, without the spaces at the end of a line.
from_terminal() {
	fold -w "$1" | sed 's/ *$//'
}

after_long_line() {
	head -c 500000 /dev/zero | tr '\0' x
	echo
	cat
}

test_line_ends() {
	reads_the_same sed 's/$/\r/'
	reads_the_same tr '\n' '\r'
	reads_the_same sed 's/$/  \t/'
	reads_the_same sed G
	reads_the_same head -c -1
}

test_encodings() {
	reads_the_same sed '1s/^/\xef\xbb\xbf/'
	reads_the_same sed 's/  / \xc2\xa0/g; s/: /:\xc2\xa0/'
	reads_the_same in_utf16 LE '\xff\xfe'
	reads_the_same in_utf16 BE '\xfe\xff'
}

test_utf16_keeps_letters_of_every_length() {
	local order

	sample tracefs | sed 's/reader/é€😀/g' >plain
	has "$(alltime threads --csv plain)" 'é€😀'
	for order in 'LE \xff\xfe' 'BE \xfe\xff'; do
		in_utf16 "${order% *}" "${order#* }" <plain >wide
		same "$(alltime threads --csv wide)" "$(alltime threads --csv plain)"
	done
	printf '\xd8\x3d\x00A' >>wide # half a pair
	run 0 alltime threads --csv wide
	has "$err" 'holds something that is not UTF-16'
}

test_colours() {
	GREP_COLORS='mt=01;31' reads_the_same grep --color=always -E 'sched_[a-z]*|[0-9]{3}|$'
}

test_prose_and_markers() {
	reads_the_same with_prose
	reads_the_same after_long_line
	reads_the_same sed '0~7s/^/>>> /'
	reads_the_same sed 's/^/> /'
	reads_the_same sed 's/^ *//'
	reads_the_same sed 's/^/\t/'
	reads_the_same unexpand -a
	reads_the_same cat -n
	reads_the_same grep -n ''
	reads_the_same sed 's/^/2027-01-02T10:11:12.1234567Z /'
	reads_the_same sed 's|^|[pod/x] |'
	reads_the_same sed '/sched_switch/s/$/   <--- here/'
}

test_wrapped_by_mail() {
	reads_the_same mailed 72
	reads_the_same mailed 78
	reads_the_same quoted
	reads_the_same fold -s -w 76
}

test_quoted_mail_that_first_wraps_behind_a_name() {
	printf '> %s\n' 'a-1 [000] 1.000000: sched_switch: prev_comm=a prev_pid=1 prev_prio=120 prev_state=S ==> next_comm=b' \
		'next_pid=2 next_prio=120' 'b-2 [000] 1.000100: other: x' >mail
	same "$(thread 2 '.name, .running_ns' mail)" '["b",100000]'
}

test_escaped_text_is_refused_with_the_cause() {
	sample tracefs | sed 's/=/=3D/g' >mail
	run 1 alltime threads mail
	has "$err" quoted-printable
	sample tracefs | sed 's/>/\&gt;/g' >page
	run 1 alltime threads page
	has "$err" 'save it as plain text'
}

test_lines_that_lost_their_ends_are_refused_with_the_cause() {
	sample tracefs | cut -c 1-132 >copied
	run 1 alltime threads copied
	has "$err" 'cut short'
	for width in 72 100 400; do
		sample babeltrace2 | fmt -w $width >refilled
		run 1 alltime threads refilled
		has "$err" 'run together'
	done
}

test_the_tables_of_perf_sched_are_refused_with_the_cause() {
	command -v perf >/dev/null || skip "needs perf"
	zstd -dc "$LAB/e-pingpong-6.1/perf.data.zst" >perf.data
	for report in timehist latency; do
		perf sched $report -i perf.data >table 2>/dev/null
		run 1 alltime threads table
		has "$err" 'the perf.data itself'
	done
}

test_wrapped_by_a_terminal() {
	reads_the_same fold -w 80
	reads_the_same fold -w 132
	reads_the_same from_terminal 80
	reads_the_same from_terminal 101
}

# Wherever the last line is cut, it gives its own event or none, and says so.
test_cut_at_every_byte() {
	local form before last length

	for form in "${FORMS[@]}"; do
		sample "$form" | grep -m 12 sched_switch >whole || true
		before=$(head -n -1 whole)
		last=$(tail -n 1 whole)
		alltime threads --csv whole >with
		alltime threads --csv - <<<"$before" >without
		for ((length = 40; length < ${#last}; length++)); do
			printf '%s\n%s' "$before" "${last:0:length}" >part
			alltime threads --csv part >got 2>warnings
			if cmp -s got without; then
				grep -q 'cut short in line 12' warnings || fail "silent: ${last:0:length}"
			else
				cmp -s got with || fail "wrong: ${last:0:length}"
			fi
		done
	done
}

test_cut_fork_makes_no_thread() {
	head -n 6 "$INPUTS/tid-reuse.txt" | head -c -2 >part
	same "$(query '[.rows[].tid] | sort' threads part)" '[41,42]'
	has "$(query .warnings threads part)" 'cut short in line 6'
}

test_unreadable_line_is_a_loss() {
	sed '4s/next_pid=42/next_pid=4?/' "$INPUTS/flags-none.txt" >garbled
	same "$(query '[.lost_events, .rows[0].unknown_ns]' cpus garbled)" '[1,400000]'
	has "$(query .warnings cpus garbled)" 'cannot be read, the first in line 4'

	sed '4{s/ next_pid.*//; N; s/\n//}' "$INPUTS/flags-none.txt" >run-together
	has "$(query .warnings cpus run-together)" 'cannot be read, the first in line 4'

	sed '4s/^.*500.000100//' "$INPUTS/flags-none.txt" >headless
	has "$(query .warnings cpus headless)" 'cannot be read, the first in line 4'
}

test_impossible_values_are_a_loss() {
	sed '4s/next_pid=42/next_pid=4194304/' "$INPUTS/flags-none.txt" >tid
	sed '4s/\[000\]/[9000]/' "$INPUTS/flags-none.txt" >cpu
	sed '4s/500.000100/99999999999.000100/' "$INPUTS/flags-none.txt" >late
	for file in tid cpu late; do
		same "$(query '[.rows[] | [.cpu, .wall_ns, .unknown_ns]]' cpus $file)" '[[0,450000,400000]]'
		has "$(query .warnings cpus $file)" 'impossible value'
	done
}

test_one_cpu_after_another() {
	sample tracefs | grep -v '^#' >lines
	cat <(grep -F '[000]' lines) <(grep -F '[001]' lines) >appended
	run 1 alltime threads appended
	has "$err" "one CPU's events after another's"

	cat lines lines >twice
	has "$(query .warnings threads twice)" 'goes back in time at line '$(($(wc -l <lines) + 1))
}

test_refusals_say_how_to_record() {
	head -n 12 <(sample tracefs) | grep '^#' >raw
	echo '307 0 6738774515336 type: 367' >>raw
	run 1 alltime threads raw
	has "$err" 'raw or hex in trace_options'

	sed -E 's|written: [0-9/]+|written: 0/0|; $d' raw >empty
	run 1 alltime threads empty
	has "$err" 'the trace is empty'
	has "$err" '/sys/kernel/tracing'

	sample perf-script | grep -v sched_switch >wakeups
	run 1 alltime threads wakeups
	has "$err" 'has no scheduler switches'
	has "$err" 'perf sched record'

	sample perf-script | sed 's/\[00[01]\]//' >no-cpu
	run 1 alltime threads no-cpu
	has "$err" 'Each needs its CPU'

	run 1 alltime threads "$ROOT/COPYING"
	has "$err" 'text without scheduler events'

	echo '<html><body>hello</body></html>' >page
	run 1 alltime threads page
	has "$err" 'an HTML page'

	sed 's/^\[[^]]*\]/[00000000000123456789]/' "$INPUTS/midnight-babeltrace.txt" >cycles
	run 1 alltime threads cycles
	has "$err" 'without --clock-cycles'
}

test_cpus_that_claim_the_same_pages() {
	local table

	zstd -dc "$LAB/storm-6.1/trace-v6.dat.zst" >trace.dat
	can_read trace.dat || skip 'built without trace.dat'
	table=$(LC_ALL=C grep -abo flyrecord trace.dat | head -1 | cut -d: -f1)
	# Each of the first two now starts at byte 4096, and goes on for 4 GiB.
	printf '\0\x10\0\0\0\0\0\0\0\0\0\0\1\0\0\0%.0s' 1 2 |
		dd of=trace.dat bs=1 seek=$((table + 10)) conv=notrunc status=none
	run 1 alltime threads trace.dat
	has "$err" 'damaged in its header'
}

run_cases
