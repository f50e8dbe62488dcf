#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What Perfetto's importer needs of a file, and our own reader does not.
# shellcheck source=../path/trace.sh
. "$(dirname "$0")/../path/trace.sh"

SWITCH=4 WAKEUP=17 REASON=18 WAKING=20 IRQ_ENTRY=36 IRQ_EXIT=37 NEW_TASK=235 FORK=239 FREE=240

# The export of `trace`, a line for each FtraceEvent: "own" or "inferred", its CPU, microseconds
# from second 100, its pid, its kind, and its numbers. A process is "process", its pid and its parent.
decode() {
	alltime export --format perfetto -o out trace
	od -An -v -tu1 -w1 out | awk '
		function varint(value, scale) {
			for (scale = 1; byte[at] >= 128; scale *= 128)
				value += (byte[at++] - 128) * scale
			value += byte[at++] * scale
			return value > 2 ^ 63 ? -1 : value
		}
		function walk(end, path, tag, value, field, line) {
			while (at < end) {
				tag = varint()
				value = varint()
				field = path "/" int(tag / 8)
				if (field == "/1/10")
					origin = value == 1 ? "own" : "inferred"
				else if (field == "/1/1/1")
					cpu = value
				else if (field == "/1/1/2/1")
					line = " " int((value - 100e9) / 1000)
				else if (tag % 8 != 2)
					line = line " " value
				else if (path == "/1/1/2")
					line = line " " int(tag / 8) walk(at + value, field)
				else if (field == "/1/1/2")
					print origin " " cpu walk(at + value, field)
				else if (field == "/1/2/1")
					print "process" walk(at + value, field)
				else if (field ~ /^\/1(\/[12])?$/)
					walk(at + value, field)
				else
					at += value
			}
			return line
		}
		{ byte[NR] = $1 }
		END { at = 1; walk(NR + 1, "") }'
}

count() {
	decode | awk -v kind="$1" '$1 == "own" && $5 == kind { found++ } END { print found + 0 }'
}

# inferred KIND: the CPU, time and pid of each, and its numbers without the usual priority.
inferred() {
	decode | sed -n "s/ 120\b//g; s/^inferred \([^ ]* [^ ]* [^ ]*\) $1 /\1: /p" | paste -sd ,
}

test_sched_wakeup_alone_still_makes_threads_runnable() {
	local filter='[.rows[] | [.tid, .wakeup_wait_ns, .blocked_ns, .unknown_ns]] | sort'
	request worker-20 500 | sed s/sched_waking/sched_wakeup/ >trace
	same "$(count $WAKING) $(count $WAKEUP)" '3 0'
	same "$(query "$filter" threads out)" "$(query "$filter" threads trace)"
}

test_sched_wakeup_stays_beside_sched_waking() {
	request worker-20 500 | sed '/sched_waking/{p;s/sched_waking/sched_wakeup/}' >trace
	same "$(count $WAKING) $(count $WAKEUP)" '3 3'
}

test_a_new_thread_stays_in_its_process() {
	local filter='[.rows[] | select(.name == "server" or .name == "timed") | [.tid, .pid]] | sort'
	alltime export --format perfetto -o out "$ROOT/examples/server.data"
	same "$(query "$filter" threads out)" "$(query "$filter" threads "$ROOT/examples/server.data")"
}

test_a_fork_of_unknown_kind_starts_no_process() {
	{
		switch 0 0 idle-0 R app-10
		fork 10 0 app-10 child-11
		switch 20 0 app-10 S child-11
	} >trace
	same "$(count $NEW_TASK) $(count $FORK)" '0 1'
	same "$(query '.rows[0] | [.pid, .wall_ns]' threads --tid 11 out)" '[null,10000]'
}

test_a_wakeup_has_no_bystanders_pid() {
	{
		switch 0 0 app-10 S bystander-20
		wake 500 0 bystander-20 app-10 0 d.h2.
		wake 510 0 bystander-20 other-30 0
		switch 520 0 bystander-20 R app-10
	} >trace
	# -1 takes ten bytes, and the tag of sched_waking follows.
	alltime export --format perfetto -o out trace
	same "$(od -An -v -tx1 out | tr -d '\n' | grep -oE '10 (14|(ff ){9}01) a2 01' | cut -c4-5 | xargs)" 'ff 14'
}

test_a_gap_closes_an_open_handler() {
	{
		switch 0 0 idle-0 R app-10
		event 100 0 app-10 d.h1. 'irq_handler_entry: irq=5 name=disk'
		echo 'CPU:0 [LOST 9 EVENTS]'
		event 300 0 app-10 d.h1. 'irq_handler_entry: irq=5 name=disk'
		event 310 0 app-10 d.h1. 'irq_handler_exit: irq=5 ret=handled'
		switch 500 0 app-10 S idle-0
	} >trace
	same "$(count $IRQ_ENTRY) $(count $IRQ_EXIT)" '2 2'
}

test_every_event_has_a_pid() {
	{
		echo '[100.000000000] (+?.?????????) host irq_handler_entry: { cpu_id = 0 }, { irq = 5, name = "disk" }'
		echo '[100.000010000] (+0.000010000) host irq_handler_exit: { cpu_id = 0 }, { irq = 5, ret = 1 }'
		echo '[100.000020000] (+0.000010000) host sched_switch: { cpu_id = 0 }, { prev_comm = "a", prev_tid = 10, prev_prio = 20, prev_state = 1, next_comm = "b", next_tid = 11, next_prio = 20 }'
	} >trace
	same "$(count $IRQ_ENTRY) $(count $SWITCH)" '1 1'
	has "$(decode)" "own 0 0 -1 $IRQ_ENTRY "
	same "$(query '.rows[0].hardirq_ns' cpus out)" "$(query '.rows[0].hardirq_ns' cpus trace)"
}

test_our_own_lines_are_ones_that_perfetto_passes_over() {
	request worker-20 500 >trace
	alltime export --format perfetto -o out trace
	same "$(grep -ao '[a-z_: ]*alltime: known' out | sort -u)" 'trace_event_clock_sync: alltime: known'
}

test_a_cpu_that_never_switches_shows_its_thread() {
	{
		switch 0 0 idle-0 R app-10
		handler 0 5 1 spinner-20 timer
		switch 500 0 app-10 S idle-0
	} >trace
	has "$(inferred $SWITCH)" '1 0 0: 0 0 20'
	same "$(query '[.rows[].switches]' cpus out)" '[2,0]'
}

test_a_gap_goes_to_a_stand_in() {
	{
		switch 0 0 idle-0 R app-10
		handler 90 100 0 app-10 timer
		echo 'CPU:0 [LOST 9 EVENTS]'
		switch 300 0 other-20 S idle-0
	} >trace
	same "$(inferred $SWITCH)" '0 0 0: 0 0 0,0 100 10: 10 65535 4194304,0 300 4194304: 4194304 128 20'
}

test_a_wakeup_before_the_switch_out_still_makes_the_thread_runnable() {
	{
		switch 0 0 idle-0 R app-10
		switch 0 1 idle-0 R waker-20
		wake 100 1 waker-20 app-10 0
		switch 101 0 app-10 S idle-0
		switch 200 0 idle-0 R app-10
		switch 300 0 app-10 S idle-0
		wake 400 1 waker-20 app-10 0
		switch 410 0 idle-0 R app-10
	} >trace
	same "$(inferred $WAKING)" '0 101 20: 10 0'
	# With the same time, only the file's order puts it after the switch.
	same "$(decode | awk '$3 == 101 { print $5 }' | xargs)" "$SWITCH $WAKING"
}

test_a_fork_of_unknown_kind_begins_a_new_thread_that_waits() {
	{
		switch 0 0 idle-0 R app-10
		fork 10 0 app-10 child-11
		switch 20 0 app-10 S child-11
	} >trace
	same "$(inferred $FREE) and $(inferred $WAKING)" '0 10 10: 11 and 0 10 10: 11'
}

test_io_that_has_not_ended_is_still_io() {
	"$BUILD/tests/sim/simulate" --switches 2000 trace
	[[ $(inferred $REASON) ]] || fail "no reason was inferred"
}

# Perfetto drops a turn that another tid ends, and begins a process anew if its parent changes.
test_exec_by_a_second_thread_breaks_no_turn_and_no_process() {
	cp "$ROOT/tests/data/lab/storm-6.1/trace-v7.dat" trace
	decode >decoded
	same "$(awk -v kind=$SWITCH '$5 == kind { bad += $2 in runs && runs[$2] != $6; runs[$2] = $9 }
		END { print bad }' decoded)" 0
	same "$(grep '^process 473 ' decoded | xargs)" 'process 473 465 process 473 465'
}

test_a_thread_that_forked_itself_does_not_hang_it() {
	{
		switch 0 0 app-10 S other-12
		event 10 0 other-12 ..... 'sched_process_fork: comm=self pid=11 child_comm=self child_pid=11'
		switch 20 0 other-12 S self-11
		switch 30 0 self-11 S app-10
	} | sed -E 's/-([0-9]+) \[/-\1 (\1) [/' >trace
	same "$(decode | grep '^process 11 ')" 'process 11 0'
}

test_more_cpus_than_perfetto_opens_are_refused() {
	switch 0 1023 idle-0 R app-10 >trace
	switch 10 1023 app-10 S idle-0 >>trace
	alltime export --format perfetto -o out trace
	switch 20 1024 idle-0 R app-10 >>trace
	run 1 alltime export --format perfetto -o out trace
	has "$err" 'more than 1024 CPUs'
}

run_cases
