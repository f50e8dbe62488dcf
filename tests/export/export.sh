#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck source=../path/trace.sh
. "$(dirname "$0")/../path/trace.sh"

LAB=$ROOT/tests/data/lab
ODD_NAMES=$ROOT/tests/data/inputs/odd-names.txt
FORMATS=(html perfetto folded sqlite)

# books VIEW FILE [OPTION...]
books() {
	alltime "$1" --json "${@:2}" | jq -c '[.rows[] | with_entries(select(
		.key | test("^(tid|cpu|wall|running|task|idle|hardirq|softirq|wakeup_wait|preempt_wait|blocked|unknown|voluntary|involuntary|switches)(_ns)?$")))] | sort'
}

test_perfetto_gives_the_same_books_back() {
	local trace view
	for trace in c-pthreads-6.1/perf.data.zst d-softirq-6.12/trace-v7.dat storm-6.1/trace-v7.dat \
		c-pthreads-6.12-rt/trace-v7.dat b-yes-6.12-arm64/trace-v7.dat; do
		alltime export --format perfetto -o out "$LAB/$trace"
		for view in threads cpus; do
			same "$(books $view out)" "$(books $view "$LAB/$trace")"
		done
	done
}

test_perfetto_keeps_a_gap_unknown() {
	alltime export --format perfetto -o out "$ROOT/tests/data/inputs/lost-events.txt"
	same "$(query '[.lost_events > 0, .rows[0].unknown_ns, .rows[0].task_ns]' cpus out)" '[true,5000000,200000]'
}

test_perfetto_keeps_iowait_and_marks() {
	alltime export --format perfetto -o out "$ROOT/examples/two-loops.data"
	same "$(query '[.rows[] | [.tid, .io_ns, .running_ns]] | sort' threads -p 168 out)" \
		"$(query '[.rows[] | [.tid, .io_ns, .running_ns]] | sort' threads "$ROOT/examples/two-loops.data")"
	{
		switch 0 0 idle-0 R app-10
		mark 100 0 app-10 'B|10|frame'
		mark 300 0 app-10 'E'
		switch 500 0 app-10 S idle-0
	} >trace
	alltime export --format perfetto -o out trace
	same "$(query '.to_ns - .from_ns' threads --phase frame out)" 200000
}

test_sqlite_has_each_view_as_a_table() {
	local trace=$LAB/c-pthreads-6.1/trace-v7.dat view
	alltime export --format sqlite -o out "$trace"
	for view in summary threads cpus latency switches blocked profile events info; do
		same "$(sqlite3 -json out "SELECT * FROM $view" | jq -cs 'add // [] | [length, (first | keys?)]')" \
			"$(query '.rows | [length, (first | keys?)]' $view "$trace")"
	done
	same "$(sqlite3 out 'SELECT sum(running_ns) FROM threads')" "$(query '[.rows[].running_ns] | add' threads "$trace")"
}

test_sqlite_spans_add_up_to_the_books() {
	alltime export --format sqlite -o out "$LAB/d-softirq-6.12/trace-v7.dat"
	same "$(sqlite3 out 'SELECT sum(length_ns) FROM spans WHERE thread NOT NULL')" \
		"$(sqlite3 out 'SELECT sum(wall_ns) FROM threads')"
	same "$(sqlite3 out "SELECT sum(length_ns) FROM spans WHERE state = 'softirq' AND cause_kind = 'softirq'")" \
		"$(sqlite3 out 'SELECT sum(softirq_ns) FROM cpus')"
}

test_sqlite_loses_no_row_between_batches() {
	"$BUILD/tests/sim/simulate" --switches 30000 trace
	alltime export --format sqlite -o out trace
	same "$(sqlite3 out 'PRAGMA integrity_check' 'PRAGMA foreign_key_check')" ok
	same "$(sqlite3 out 'SELECT sum(length_ns) FROM spans WHERE thread NOT NULL')" \
		"$(sqlite3 out 'SELECT sum(wall_ns) FROM threads')"
	same "$(sqlite3 -separator , out 'SELECT time_ns, cpu, name, waker FROM events' | cksum)" \
		"$(alltime events --csv --columns time_ns,cpu,name,waker trace | tail -n +2 | tr -d '"' | cksum)"
}

test_sqlite_reports_a_failure_in_a_later_batch() {
	"$BUILD/tests/sim/simulate" --switches 60000 trace
	run 1 prlimit --fsize=2000000 alltime export --format sqlite -o out trace
	has "$err" 'cannot build the database'
	same "$(ls)" trace
}

test_the_documented_queries_give_rows() {
	local sql count=0
	alltime export --format sqlite -o out "$LAB/c-pthreads-6.1/trace-v7.dat"
	while read -r -d ';' sql; do
		[[ $(sqlite3 -bail out "$sql") ]] || fail "nothing from: $sql"
		((++count))
	done < <(sed -n '/^SELECT/,/;$/p' "$ROOT/docs/export.md")
	((count >= 3))
}

test_folded_lines_add_up_to_the_wall_time() {
	local trace=$LAB/c-pthreads-6.1/trace-v7.dat
	same "$(alltime export --format folded -o - "$trace" | awk '{ sum += $NF } END { printf "%.0f", sum }')" \
		"$(query '[.rows[].wall_ns] | add' threads "$trace")"
}

test_odd_names_stay_text() {
	local name=$'a;b\e[2J\xff' format
	{
		switch 0 0 idle-0 R "$name-10"
		switch 10 0 "$name-10" S '</script><b>-11'
		switch 20 0 '</script><b>-11' S idle-0
	} >trace
	for format in "${FORMATS[@]}"; do
		alltime export --format "$format" -o "$format" trace
	done
	has "$(<folded)" 'a,b\x1b[2J\xff-10;'
	same "$(sqlite3 sqlite 'SELECT name FROM threads WHERE tid = 10')" 'a;b\x1b[2J\xff'
	same "$(query '.rows[0].name' threads --tid 10 perfetto)" '"a;b\\x1b[2J\\xff"'
	same "$(grep -c '</script>' html)" 2
	alltime export --format sqlite -o sqlite "$ODD_NAMES"
	same "$(sqlite3 sqlite 'SELECT name FROM threads WHERE tid = 57')" '=SUM(1;2)'
}

test_a_targets_export_names_only_those_who_delayed_or_woke_it() {
	local format choice
	{
		switch 0 0 idle-0 R target-10
		switch 0 1 idle-0 R secret-40
		mark 10 1 secret-40 'B|40|private-phase'
		mark 20 0 target-10 'B|10|own-phase'
		switch 100 0 target-10 R delayer-20
		switch 200 0 delayer-20 S target-10
		switch 300 0 target-10 S private-50
		switch 350 0 private-50 S idle-0
		wake 380 1 secret-40 rouser-30 1
		switch 400 1 secret-40 S rouser-30
		wake 500 1 rouser-30 target-10 0
		switch 510 0 idle-0 R target-10
		switch 600 1 rouser-30 S idle-0
		switch 700 0 target-10 S delayer-20
	} >trace
	for format in "${FORMATS[@]}"; do
		for choice in -p10 --tid=10 --name=target; do
			alltime export --format "$format" "$choice" -o out trace
			same "$(grep -ac 'secret\|private' out)" 0
			[[ $format == folded ]] ||
				same "$(grep -ao 'delayer\|own-phase\|rouser' out | sort -u | xargs)" "delayer own-phase rouser"
		done
		alltime export --format "$format" -p 10 --everyone -o out trace
		grep -q secret out
		alltime export --format "$format" --tid 10 --everyone -o out trace
		[[ $format == folded ]] || grep -q secret out
	done
}

test_a_failed_export_leaves_the_old_file() {
	local format
	for format in "${FORMATS[@]}"; do
		echo good >out
		run 1 alltime export --format "$format" --from 99s -o out "$ODD_NAMES"
		run 1 prlimit --fsize=100 alltime export --format "$format" -o out "$ODD_NAMES"
		same "$(ls) $(<out)" "out good"
	done
}

test_a_long_trace_makes_a_small_page() {
	"$BUILD/tests/sim/simulate" --cpus 16 --threads 1000 --switches 300000 trace
	alltime export --format html -o out trace
	(($(stat -c %s out) < 10000000))
	grep -q '"binCount":[1-9]' out
}

test_wrong_calls_are_refused() {
	run 2 alltime export -o out "$ODD_NAMES"
	has "$err" "--format html"
	run 2 alltime export --format pdf -o out "$ODD_NAMES"
	run 2 alltime export --format html "$ODD_NAMES"
	has "$err" "-o FILE"
	run 2 alltime export --format html --interval 1s -o out "$ODD_NAMES"
	run 2 alltime threads --format html "$ODD_NAMES"
	run 2 alltime threads --format json "$ODD_NAMES"
	has "$err" --json
	same "$(ls)" ""
}

run_cases
