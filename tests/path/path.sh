#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck source=trace.sh
. "$(dirname "$0")/trace.sh"

parts() {
	query '[.rows[] | "\(.name) \(.state) \(.total_ns / 1000)"] | sort | join(", ")' path "$@"
}

test_a_block_is_split_as_its_wakers_time_was() {
	request worker-20 1000 >trace
	same "$(parts --tid 10 trace)" '"client running 150, client wakeup_wait 10, worker running 110, worker sleep 1000, worker wakeup_wait 30"'
	same "$(query '.rows[0].cause' path --name client trace)" '"until local_timer"'
}

test_the_thread_that_an_interrupt_cut_into_is_not_on_the_path() {
	{
		switch 0 0 idle-0 R app-10
		switch 10 0 app-10 S bystander-20
		timer_wakes 500 0 bystander-20 app-10
		switch 520 0 bystander-20 R app-10
	} >trace
	same "$(parts --tid 10 trace)" '"app running 10, app sleep 490, app wakeup_wait 20"'
}

test_it_crosses_loopback_to_the_thread_that_sent() {
	reply_over_loopback >trace
	same "$(parts --tid 10 trace)" '"client running 10, client wakeup_wait 15, server running 2990, server softirq 5"'
	same "$(query '.rows[0].waker' blocked --tid 10 trace)" '"NET_RX"'
}

# leads_to [SERVER]: the largest part of the path, with the events on stdin.
leads_to() {
	reply_over_loopback "$@" >trace
	query '.rows[0] | "\(.name) \(.cause)"' path --tid 10 trace
}

stops='"client until NET_RX"' crosses='"server null"'

# However long ago: the thread may have had softirqs off since.
test_it_stops_at_a_softirq_that_may_be_anothers() {
	local at other
	for at in 100 2995; do
		for other in eth0 timer 1:TIMER 3:NET_RX 6:TASKLET 8:HRTIMER; do
			same "$other $({
				[[ $other != 3:* ]] || handler $((at - 2)) $((at - 1)) 1 server-20 eth0
				handler $at $((at + 4)) 1 server-20 $other
			} | leads_to)" "$other $stops"
		done
		same "$(tick $at 1 server-20 napi_watchdog | leads_to)" "$stops"
	done
	same "$(handler 3001 3003 1 server-20 eth0 | leads_to)" "$stops"
	same "$(wake 100 1 server-20 ksoftirqd/1-5 1 | leads_to)" "$stops"
	same "$(leads_to ksoftirqd/1-5)" "$stops"
}

test_it_crosses_past_handlers_that_raise_no_net_rx() {
	same "$(tick 2997 1 server-20 | leads_to)" "$crosses"
	same "$(tick 2997 1 server-20 hrtimer_wakeup | leads_to)" "$crosses"
	same "$(handler 2995 2999 1 server-20 7:SCHED | leads_to)" "$crosses"
	same "$(handler 2900 2950 1 server-20 3:NET_RX | leads_to)" "$crosses"
	same "$(handler 2995 2999 0 idle-0 eth0 | leads_to)" "$crosses"
}

# after_a_device SOFTIRQ...
after_a_device() {
	local at=100 softirq
	handler 90 95 1 server-20 eth0
	for softirq; do
		handler $((at += 10)) $((at + 5)) 1 server-20 "$softirq"
	done
}

test_a_whole_pass_of_softirqs_without_net_rx_ends_the_doubt() {
	same "$(after_a_device 7:SCHED 9:RCU | leads_to)" "$stops"
	same "$(after_a_device 9:RCU 7:SCHED | leads_to)" "$crosses"
	same "$(after_a_device 3:NET_RX 9:RCU 9:RCU | leads_to)" "$crosses"
}

test_ksoftirqd_may_have_been_waiting_since_before_the_trace() {
	reply_over_loopback | sed '/\[001\]/ { s/<idle>-0/busy-30/; s/prev_comm=idle prev_pid=0/prev_comm=busy prev_pid=30/ }' >trace
	same "$(query '.rows[0].cause' path --tid 10 trace)" '"until NET_RX"'
	sed -i 's/busy-30/ksoftirqd\/1-30/; s/=busy\(.*\)state=R/=ksoftirqd\/1\1state=S/' trace
	same "$(query '.rows[0].name' path --tid 10 trace)" '"server"'
}

test_the_thread_for_timers_says_nothing_of_ksoftirqd() {
	same "$({
		wake 100 1 server-20 ksoftirqd/1-5 1
		switch 200 1 server-20 R ktimers/1-6
		switch 210 1 ktimers/1-6 S server-20
	} | leads_to)" "$stops"
}

test_it_stops_on_a_machine_that_steers_packets() {
	same "$(event 20 0 idle-0 d.h1. 'csd_function_entry: func=rps_trigger_softirq, csd=00000000d1b2c3a4' | leads_to)" "$stops"
}

test_it_stops_at_a_softirq_if_an_interrupt_may_have_gone_unseen() {
	local missing
	for missing in irq_handler local_timer; do
		reply_over_loopback | grep -v $missing >trace
		same "$(query '.rows[0].cause' path --tid 10 trace)" '"until NET_RX"'
	done
}

test_a_softirq_is_still_one_after_the_temporary_file() {
	{
		reply_over_loopback | grep -v irq_handler
		{
			switch 4000 1 server-20 R busy-30
			switch 4000 1 busy-30 R server-20
		} | awk '{ line[NR] = $0 } END { for (i = 0; i < 40000; i++) {
			text = line[i % 2 + 1]; sub(/100\.004000/, sprintf("100.%06d", 4000 + i), text); print text } }'
	} >trace
	same "$(query '[.rows[].cause | values]' path --tid 10 trace)" '["until NET_RX"]'
}

# in_intervals LENGTH ARGUMENT...: as parts does, with the intervals added up.
in_intervals() {
	alltime path --json --interval "$@" | jq -sc '[.[].rows[]] | group_by([.name, .state]) |
		map("\(.[0].name) \(.[0].state) \(map(.total_ns) | add / 1000)") | sort | join(", ")'
}

test_a_files_intervals_add_up_to_its_whole_path() {
	local trace
	request worker-20 1000 >by-timer
	reply_over_loopback >by-loopback
	{
		switch 0 0 idle-0 R app-10
		switch 0 1 idle-0 R daemon-20
		switch 10 0 app-10 S idle-0
		fork 300 1 daemon-20 child-21
		switch 320 1 daemon-20 S child-21
		wake 400 1 child-21 app-10 0
		switch 400 0 idle-0 R app-10
	} >by-a-later-thread
	for trace in by-*; do
		same "$(in_intervals 70us --tid 10 "$trace")" "$(parts --tid 10 "$trace")"
	done
	same "$(query '.rows[0].cause' path --interval 500us --tid 10 by-timer | head -n 2 | uniq)" '"until local_timer"'
}

test_in_a_stream_a_block_that_goes_on_says_so() {
	request worker-20 1000 >trace
	same "$(query '.rows[0].cause' path --interval 500us --tid 10 - <trace | head -n 2 | uniq)" '"not woken yet"'
	has "$(alltime path --interval 500us --tid 10 - <trace)" "client slept, and has not been woken yet"
}

test_a_convoy_leads_through_each_holder() {
	{
		switch 0 0 idle-0 R last-12
		switch 0 1 idle-0 R first-10
		switch 10 0 last-12 S second-11
		switch 20 0 second-11 S idle-0
		wake 500 1 first-10 second-11 0
		switch 510 0 idle-0 R second-11
		wake 800 0 second-11 last-12 0
		switch 800 0 second-11 S last-12
	} >trace
	same "$(parts --tid 12 trace)" '"first running 480, last running 10, second running 300, second wakeup_wait 10"'
}

test_before_its_fork_a_wakers_time_is_its_parents() {
	{
		switch 0 0 idle-0 R app-10
		switch 0 1 idle-0 R daemon-20
		switch 10 0 app-10 S idle-0
		fork 300 1 daemon-20 child-21
		switch 320 1 daemon-20 S child-21
		wake 400 1 child-21 app-10 0
		switch 400 0 idle-0 R app-10
	} >trace
	same "$(parts --tid 10 trace)" '"app running 10, child running 80, child wakeup_wait 20, daemon running 290"'
}

test_the_worst_stall_is_told_in_order() {
	request worker-20 1000 >trace
	same "$(query '[.worst_stall[] | "\(.length_ns / 1000) \(.text)"]' path --tid 10 trace)" \
		'["20 worker was ready, and waited for CPU 1","70 worker ran on CPU 1","1000 worker slept, until local_timer woke it","10 worker was ready, and waited for CPU 1","40 worker ran on CPU 1","10 client was ready, and waited for CPU 0"]'
	has "$(alltime path --tid 10 trace)" "That stall lasted 1.15 ms."
}

test_a_part_of_the_window_cuts_the_path() {
	request worker-20 1000 >trace
	same "$(parts --tid 10 --from 150us --to 700us trace)" '"worker running 50, worker sleep 500"'
}

# Long enough to go through the temporary file, and with every trap that the simulator has.
test_the_parts_add_up_to_the_wall_time() {
	local seed tid wall
	for seed in 1 2 3; do
		"$BUILD/tests/sim/simulate" --seed $seed --switches 40000 --stormy --loss 3000 trace$seed
		read -r tid wall < <(alltime threads --json trace$seed |
			jq -r '.rows | max_by(.wall_ns) | "\(.tid) \(.wall_ns)"')
		same "$(query '[.rows[].total_ns] | add' path --tid "$tid" trace$seed)" "$wall"
		same "$(query '[.rows[].tid] | unique | length > 1' path --tid "$tid" trace$seed)" true
	done
}

test_it_needs_a_thread_that_exists() {
	request worker-20 1000 >trace
	run 1 alltime path trace
	has "$err" "--tid"
	run 1 alltime path --tid 99 trace
	has "$err" "no such thread"
}

test_a_temporary_file_that_cannot_be_made_is_a_failure() {
	"$BUILD/tests/sim/simulate" --switches 40000 trace
	run 1 env TMPDIR=/nonexistent alltime path --name '*' trace
	has "$err" /nonexistent
	same "$out" ""
}

run_cases
