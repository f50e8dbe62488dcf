#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# More pairs of a thread and a CPU than `noise` keeps totals for.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# wander LAST_TID: 280 threads visit each of 256 CPUs in turn. Then LAST_TID has CPU 255 for 100 s.
wander() {
	awk -v last="$1" '
		function name(tid) { return tid ? (tid == 1000 ? "lone" : "worker" tid % 3) : "swapper" }
		function run(cpu, tid) {
			printf "%s-%d [%03d] d..2. %.6f: sched_switch: prev_comm=%s prev_pid=%d prev_prio=120 " \
				"prev_state=%s ==> next_comm=%s next_pid=%d next_prio=120\n",
				name(on), on, cpu, 100 + (us += on % 1000 + 1) / 1e6, name(on), on, on ? "S" : "R",
				name(tid), tid
			on = tid
		}
		BEGIN {
			for (cpu = 0; cpu < 256; cpu++) {
				for (tid = 1000; tid < 1280; tid++)
					run(cpu, tid)
				run(cpu, 0)
			}
			run(255, last)
			us += 1e8
			run(255, 0)
		}' >trace
}

test_a_crowded_cpu_has_the_figures_that_it_has_alone() {
	local filter='[.rows, .cpus | map(select(.cpu == 250))]'
	wander 5000
	same "$(query "$filter" noise trace)" "$(query "$filter" noise --cpu 250 trace)"
	same "$(query '[.rows[] | select(.cpu == 250) | [.name, .tid, .count]] | sort' noise trace)" \
		'[["lone",1000,1],["worker0",null,93],["worker1",null,93],["worker2",null,93]]'
}

test_a_newcomer_can_still_be_a_cpus_program() {
	wander 5000
	same "$(query '.cpus[0] | [.cpu, .program_tid]' noise trace)" '[255,5000]'
	lacks "$(alltime noise trace)" "Too many threads"
}

test_a_program_that_may_be_in_the_crowd_is_warned_of() {
	wander 1001
	has "$(alltime noise trace)" "Too many threads moved among the CPUs"
	same "$(query '.cpus[0].program_tid' noise --cpu 255 trace)" 1001
}

test_a_crowd_leaves_the_interrupts_their_causes() {
	wander 5000
	printf '<idle>-0 [255] d.h1. 900.00000%s\n' '1: irq_handler_entry: irq=24 name=eth0' \
		'5: irq_handler_exit: irq=24 ret=handled' >>trace
	same "$(query '[.rows[] | select(.name == "eth0").cause]' noise trace)" '["IRQ 24"]'
}

run_cases
