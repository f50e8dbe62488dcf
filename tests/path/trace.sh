# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Writes ftrace's text. Times are microseconds, and a thread is NAME-TID or idle-0.

# shellcheck source=../lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# event TIME CPU THREAD FLAGS TEXT
event() {
	printf '%16s [%03d] %s %d.%06d: %s\n' "${3/idle/<idle>}" "$2" "$4" $((100 + $1 / 1000000)) \
		$(($1 % 1000000)) "$5"
}

# switch TIME CPU FROM STATE TO
switch() {
	event "$1" "$2" "$3" d..2. "sched_switch: prev_comm=${3%-*} prev_pid=${3##*-} prev_prio=120 prev_state=$4 ==> next_comm=${5%-*} next_pid=${5##*-} next_prio=120"
}

# wake TIME CPU WAKER THREAD ITS_CPU [FLAGS]
wake() {
	event "$1" "$2" "$3" "${6:-d..2.}" "sched_waking: comm=${4%-*} pid=${4##*-} prio=120 target_cpu=00$5"
}

# timer_wakes TIME CPU BYSTANDER THREAD
timer_wakes() {
	event "$1" "$2" "$3" d.h1. "local_timer_entry: vector=236"
	wake "$1" "$2" "$3" "$4" "$2" d.h2.
	event "$1" "$2" "$3" d.h1. "local_timer_exit: vector=236"
}

# fork TIME CPU PARENT CHILD
fork() {
	event "$1" "$2" "$3" ..... "sched_process_fork: comm=${3%-*} pid=${3##*-} child_comm=${4%-*} child_pid=${4##*-}"
}

# mark TIME CPU THREAD TEXT
mark() {
	event "$1" "$2" "$3" ..... "tracing_mark_write: $4"
}

# tick TIME CPU THREAD [FUNCTION]: a timer interrupt of 2 us that names its hrtimer.
tick() {
	handler "$1" $(($1 + 2)) "$2" "$3" timer
	event $(($1 + 1)) "$2" "$3" d.h1. "hrtimer_expire_entry: hrtimer=00000000d1b2c3a4 function=${4:-tick_sched_timer} now=1"
}

# handler ENTRY_TIME EXIT_TIME CPU THREAD NAME: the timer, the device eth0, or a softirq as 1:TIMER.
handler() {
	case $5 in
	timer) set -- "${@:1:4}" d.h1. local_timer vector=236 vector=236 ;;
	eth0) set -- "${@:1:4}" d.h1. irq_handler 'irq=24 name=eth0' 'irq=24 ret=handled' ;;
	*) set -- "${@:1:4}" ..s1. softirq "vec=${5%:*} [action=${5#*:}]" "vec=${5%:*} [action=${5#*:}]" ;;
	esac
	event "$1" "$3" "$4" "$5" "$6_entry: $7"
	event "$2" "$3" "$4" "$5" "$6_exit: $8"
}

# reply_over_loopback [SERVER]: it works from 10, and its NET_RX wakes the client at 3005. The
# events on stdin are merged in.
reply_over_loopback() {
	local server=${1:-server-20}
	{
		switch 0 0 idle-0 R client-10
		handler 1 2 1 idle-0 timer
		handler 3 4 1 idle-0 eth0
		switch 10 1 idle-0 R "$server"
		switch 10 0 client-10 S idle-0
		handler 3000 3010 1 "$server" 3:NET_RX
		wake 3005 1 "$server" client-10 0 d.s2.
		switch 3020 0 idle-0 R client-10
		cat
	} | sort -s -k4,4n
}

# request WORKER NAP: the client asks at 100, and the worker naps before it answers.
request() {
	local worker=$1 woken=$((200 + $2))
	switch 0 0 idle-0 R client-10
	switch 0 1 "$worker" S idle-0
	wake 100 0 client-10 "$worker" 1
	switch 110 0 client-10 S idle-0
	switch 130 1 idle-0 R "$worker"
	switch 200 1 "$worker" S idle-0
	timer_wakes "$woken" 1 idle-0 "$worker"
	switch $((woken + 10)) 1 idle-0 R "$worker"
	wake $((woken + 50)) 1 "$worker" client-10 0
	switch $((woken + 60)) 0 idle-0 R client-10
	switch $((woken + 100)) 0 client-10 S idle-0
}
