#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# `noise` on other tracers' recordings of an isolated CPU.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

QUIET=$ROOT/tests/data/lab/a-nohz-6.1
NOISY=$ROOT/tests/data/lab/a-nohz-noisy-6.12
FTRACE_FORMS=(trace-v7.dat trace-v6.dat.zst tracefs.txt.zst trace-cmd-report.txt.zst)

finding() {
	query ".findings[] | select(.id == \"$1\").text" noise "${@:2}"
}

test_lttngs_own_timer_shows_in_every_format() {
	local file

	for file in "$QUIET"/*.{zst,dat}; do
		same "$(query '.rows[] | select(.name == "TIMER") | [.count >= 15, (.period_ns / 1e7 | floor)]' \
			noise --name spinner --cpu 1 "$file")" '[true,20]'
		same "$(finding tick "$file")$(finding rcu "$file")" ""
		has "$(finding timer --name spinner "$file")" "fires every 20"
	done
	has "$(finding timer "$QUIET/ctf.tar.zst")" "LTTng's own read timer"
	lacks "$(finding timer "$QUIET/trace-v7.dat")" LTTng
}

test_the_planted_noise_is_named() {
	local form causes

	for form in "${FTRACE_FORMS[@]}"; do
		causes=$(query '.rows[] | [.name, .count, .cause]' noise --cpu 1 "$NOISY/$form")
		has "$causes" '["kworker/1:1",1,"refresh_vm_stats, woken by sh (tid 207) on CPU 0"]'
		has "$causes" '["call_function_single",6,"do_sync_core, sent by sh (tid 207) on CPU 0"]'
		has "$causes" '["local_timer",37,"tick_nohz_handler, kept on by a second runnable task"]'
		has "$(finding other-tasks "$NOISY/$form")" "yes (tid 215)"
	done
}

test_a_function_without_a_symbol_gets_no_name() {
	same "$(query '[.rows[].function] | unique' noise "$NOISY/perf.data.zst")" '[null]'
	has "$(finding lacks-symbols "$NOISY/perf.data.zst")" "as addresses"
	has "$(finding tick-held "$NOISY/perf.data.zst")" "145 ms by a second runnable task"
	has "$(query '.rows[].function' noise "$NOISY/perf-script.txt.zst")" refresh_vm_stats
	same "$(finding lacks-symbols "$NOISY/trace-v7.dat")" ""
}

test_a_function_has_its_module() {
	local form

	for form in trace-v7.dat tracefs.txt.zst; do
		has "$(query '.rows[].function' noise "$NOISY/$form")" '"netfs_free_request [netfs]"'
	done
}

test_switches_alone_give_tasks_and_the_events_to_add() {
	zstd -dc "$QUIET/babeltrace2.txt.zst" | grep ' sched_switch: ' >switches.txt
	same "$(query '[.rows[] | select(.name == "kworker/1:0") | [.count, .total_ns, .cause]]' \
		noise --cpu 1 switches.txt)" \
		"$(query '[.rows[] | [.voluntary + .involuntary, .running_ns, null]]' \
			threads --name kworker/1:0 switches.txt)"
	has "$(finding lacks-events switches.txt)" \
		"lttng enable-event -k 'irq_handler_*,x86_irq_vectors_*,irq_softirq_*,sched_waking,"
	has "$(finding lacks-events "$NOISY/perf.data.zst")" "perf record: -e 'workqueue:workqueue_queue_work,"
}

test_the_totals_are_those_of_cpus() {
	local file

	for file in "$QUIET/ctf.tar.zst" "$NOISY/trace-v7.dat" "$ROOT"/tests/data/lab/{lost-6.1,b-yes-6.12-arm64,c-pthreads-6.12-rt}/trace-v7.dat; do
		same "$(query '[.rows | map(select(.kind == "hardirq")), map(select(.kind == "softirq")) | map(.total_ns) | add]' noise "$file")" \
			"$(query '[.rows | (map(.hardirq_ns), map(.softirq_ns)) | add]' cpus "$file")"
	done
}

test_requests_and_timers_in_text() {
	cat >trace.txt <<-'END'
		# tracer: nop
		<idle>-0 [001] d..2. 1.000000: sched_switch: prev_comm=swapper/1 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=app next_pid=10 next_prio=120
		sh-20 [000] d..1. 1.000100: workqueue_queue_work: work struct=00000000e1c0ba96 function=poll_work [driver] workqueue=events req_cpu=1 cpu=1
		app-10 [001] d..2. 1.000200: sched_switch: prev_comm=app prev_pid=10 prev_prio=120 prev_state=R ==> next_comm=kworker/1:1 next_pid=30 next_prio=120
		kworker/1:1-30 [001] ..... 1.000210: workqueue_execute_start: work struct 00000000e1c0ba96: function poll_work [driver]
		kworker/1:1-30 [001] d..2. 1.000300: sched_switch: prev_comm=kworker/1:1 prev_pid=30 prev_prio=120 prev_state=I ==> next_comm=app next_pid=10 next_prio=120
		app-10 [001] ..s1. 1.000400: softirq_entry: vec=1 [action=TIMER]
		app-10 [001] ..s1. 1.000410: timer_expire_entry: timer=(____ptrval____) function=poll+0x0/0x20 [driver] now=42 baseclk=42
		app-10 [001] ..s1. 1.000450: timer_expire_entry: timer=ffff8800 function=0xffffffffc06a2500 now=42
		app-10 [001] ..s1. 1.000480: softirq_exit: vec=1 [action=TIMER]
		sh-20 [000] ...1. 1.000500: tlb_flush: pages:1 reason:remote ipi send (4)
		app-10 [001] d.h.. 1.000510: call_function_single_entry: vector=251
		app-10 [001] d.h.. 1.000515: tlb_flush: pages:1 reason:remote shootdown (1)
		app-10 [001] d.h.. 1.000520: call_function_single_exit: vector=251
		app-10 [001] d.... 1.000600: tick_stop: success=no msg=more than 1 task in runqueue
		sh-20 [000] d..2. 1.001000: sched_switch: prev_comm=sh prev_pid=20 prev_prio=120 prev_state=S ==> next_comm=swapper/0 next_pid=0 next_prio=120
	END
	same "$(query '[.lost_events, .warnings, (.rows[] | [.function, .by_tid])]' noise --tid 10 trace.txt)" \
		'[0,[],["poll_work [driver]",20],["poll [driver]",null],[null,null],["flush_tlb_func",20]]'
}

test_the_limit_has_its_own_status() {
	run 3 alltime noise --name spinner --cpu 1 --max-noise 1ms "$NOISY/trace-v7.dat"
	has "$out" "--max-noise 1.00 ms is exceeded: an interruption of CPU 1 took 5.15 ms"
	run 3 alltime noise --name spinner --cpu 1 --max-noise 1ms --csv "$NOISY/trace-v7.dat"
	has "$err" "is exceeded"
	run 0 alltime noise --name spinner --cpu 1 --max-noise 6ms "$NOISY/trace-v7.dat"
	run 2 alltime threads --max-noise 1ms "$NOISY/trace-v7.dat"
	# A timer interrupt of 634 us and, 20 us later, the softirq that it raised.
	run 3 alltime noise --name spinner --max-noise 1500us "$QUIET/trace-v7.dat"
	has "$out" "took 1.91 ms, at @14.992197"
}

test_the_limit_fails_on_what_the_trace_cannot_show() {
	local missing

	for missing in 'softirq_\|irq_handler\|local_timer' softirq_ irq_handler local_timer; do
		zstd -dc "$NOISY/tracefs.txt.zst" | grep -v "$missing" >trace.txt
		run 3 alltime noise --name spinner --cpu 1 --max-noise 10s trace.txt
		has "$out" "cannot be checked: the source lacks the events"
	done
	zstd -dc "$NOISY/tracefs.txt.zst" | grep -v ' sched_wak' >trace.txt
	run 3 alltime noise --name rcu_preempt --max-noise 10s trace.txt
	has "$out" "cannot be checked: the source has no wake-ups"
}

test_the_limit_is_about_the_cpus_that_the_text_shows() {
	run 0 alltime noise --max-noise 18ms "$QUIET/trace-v7.dat"
	has "$out" "--max-noise 18.0 ms holds on CPU 1."
	run 3 alltime noise --cpu 0-1 --max-noise 18ms "$QUIET/trace-v7.dat"
}

test_the_headline_sets_the_programs_own_threads_apart() {
	has "$(COLUMNS=200 alltime noise "$ROOT/examples/two-loops.data" | tr '\n' ' ')" \
		"; its own threads took 1.03 s of that"
}

run_cases
