#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# `alltime record`, and what is left when things go wrong.
# shellcheck disable=SC2016 # the quoted programs are for jq and other shells

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

test_a_recording_holds_the_books() {
	alltime record -- "$WORKLOAD" pingpong >kernel
	view threads >report
	expect_rows report 'each(all_known) | check("three rows"; length == 3) |
		beside($kernel) | each(same_switches)'
}

# The command stops the recorder, and overflows its small buffers.
test_an_overflow_is_counted_booked_as_unknown_and_shown_in_every_view() {
	local name switches
	alltime record --buffer-size 64K -- sh -c \
		'kill -STOP $PPID; "$0" pingpong; kill -CONT $PPID; sleep 0.5' "$WORKLOAD" >kernel
	switches=$(jq -s 'map(.voluntary + .involuntary) | add' kernel)
	view info >report
	expect report ".rows | from_entries | check(\"$switches switches, seen or lost\";
		.lost_events > 0 and .switch_events + .lost_events >= $switches)"
	view threads >report
	expect report '.rows | each(thread_balances) | check("unknown time"; any(.unknown_ns > 0))'
	view cpus >report
	expect report '.rows | each(cpu_balances) | check("unknown time"; any(.unknown_ns > 0))'
	for name in summary threads cpus latency events info; do
		view $name >report
		expect report "check(\"a loss in $name\"; .lost_events > 0)"
		alltime $name alltime.data >text 2>&1
		grep -qi lost text
		alltime $name --csv alltime.data 2>text >/dev/null
		grep -qi lost text
	done
}

# Buffers this small overflow before the window too.
test_record_and_the_views_count_the_same_loss() {
	start sh -c 'while :; do "$0" pingpong >/dev/null || exit; done' "$WORKLOAD"
	alltime record --buffer-size 4K -a -d 200ms 2>said
	same "$(sed -En 's/.*, ([0-9,]+) events? lost.*/\1/p' said | tr -d ,)" "$(view cpus | jq .lost_events)"
}

test_a_recording_opens_after_kill_9() {
	start_recording -a
	kill -KILL "$recorder"
	run 137 wait "$recorder"
	alltime cpus alltime.data >text 2>&1
	grep -qiE 'cut|not finished|unfinished' text
	view cpus >report
	expect_rows report 'each(cpu_balances | check("some time"; .wall_ns > 0))'
}

test_sigterm_finishes_the_recording() {
	start_recording -a
	stop_recording TERM
	view cpus >report
	expect report 'check("no word of a cut"; .warnings | all(test("lost"))).rows | each(cpu_balances)'
}

test_an_earlier_recording_is_kept_as_old() {
	echo precious >alltime.data
	alltime record -- true
	same "$(<alltime.data.old)" precious
	view threads >report
	expect_rows report 'named("true")'
}

test_a_recording_is_private_and_belongs_to_the_caller_of_sudo() {
	((EUID == 0)) || skip "only root can give a file away"
	umask 0
	SUDO_UID=12345 SUDO_GID=23456 alltime record -- true
	same "$(stat -c '%a %u %g' alltime.data)" "600 12345 23456"
}

# Once there is something in the recording, this leaves it less than its reserve.
fill_the_disk() {
	until alltime cpus small/alltime.data &>/dev/null; do
		((SECONDS < 60)) || return
		sleep 0.1
	done
	fallocate -l $(($(df -B1 --output=avail small | tail -n 1) - 200000)) small/filler
	sleep 1
	touch finished
}

test_recording_stops_before_the_disk_is_full_and_the_command_goes_on() {
	need_namespaces
	mkdir small
	export -f fill_the_disk
	run 0 unshare --mount bash -ec 'mount -t tmpfs -o size=64m small small
		alltime record -o small/alltime.data -- bash -c fill_the_disk
		cp small/alltime.data .'
	has "$err" "stopped early"
	[[ -e finished ]]
	view cpus >report
	expect report '.rows | each(cpu_balances)'
}

test_a_full_disk_leaves_the_earlier_recordings_in_place() {
	need_namespaces
	mkdir small
	run 0 unshare --mount bash -ec 'mount -t tmpfs -o size=1m small small && cd small
		echo precious >alltime.data && echo older >alltime.data.old
		cat /dev/zero >filler || true
		alltime record -- true || echo "$?" "$(<alltime.data)" "$(<alltime.data.old)"'
	has "$err" "cannot write alltime.data: No space"
	same "$out" "125 precious older"
}

run_live_cases
