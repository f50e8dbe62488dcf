// SPDX-License-Identifier: GPL-2.0-or-later
// Gaps in what we saw of a CPU, and the time that they make unknown.
#include "ledger/booking.h"

// The clocks of two CPUs differ by less.
#define SKEW_NS NS_PER_MS

// Books what is known up to `at`. From there the CPU's thread is unknown.
static void vacate(struct ledger *ledger, struct cpu *cpu, uint64_t at)
{
	book_cpu(ledger, cpu, at, SPAN_END_UNSEEN);
	if (cpu->displaced) {
		book_unknown(ledger, cpu->row, at, cpu->displaced_at);
	} else if (cpu->row >= ROW_FIRST) {
		struct account *account = account_of(ledger, cpu->row);

		account->kind = SPAN_UNKNOWN;
		account->since = at;
		account->woken_on_cpu = false;
		if (account->replaced) {
			book_account(ledger, cpu->row, ROW_NOBODY, 0);
			row_end(ledger, cpu->row);
		}
	}
	cpu->displaced = false;
	cpu->depth = 0;
	set_cpu_row(ledger, cpu, ROW_NOBODY, TID_UNKNOWN);
}

static void open_gap(struct ledger *ledger, struct cpu *cpu, uint64_t from)
{
	// The end of an interval may have booked further already.
	uint64_t at = MAX(from, cpu->since);

	if (cpu->row != ROW_NOBODY)
		book_turn(ledger, cpu, cpu->row, at, SPAN_END_UNSEEN);
	vacate(ledger, cpu, at);
	while (cpu->first_waiter)
		abandon_wait(ledger, cpu->first_waiter, at);
	cpu->turn = (struct open_turn){
		.start = at,
		.wait_before = WAIT_UNKNOWN,
		.flags = SPAN_START_UNSEEN,
	};
	cpu->ghost = ROW_NOBODY;
	cpu->in_gap = true;
	ledger->gaps++;
}

void cpu_lose(struct ledger *ledger, struct cpu *cpu, uint64_t events)
{
	// Inside the window too: a scene may make this gap the start of another.
	cpu->loss_before_window += events;
	if (ledger->phase == PHASE_INSIDE ||
	    (ledger->phase == PHASE_AFTER && cpu->last_event < ledger->limit)) {
		ledger->books.lost_events += events;
		ledger->books.gaps++;
	}
	open_gap(ledger, cpu, cpu->last_event);
}

void cpu_blind(struct ledger *ledger, struct cpu *cpu)
{
	open_gap(ledger, cpu, ledger->now);
}

void on_lost(struct ledger *ledger, const struct event *event)
{
	uint64_t events = MAX(event->lost.count, 1);

	if (event->cpu != CPU_UNKNOWN)
		cpu_lose(ledger, &ledger->cpus[event->cpu], events);
	else if (ledger->phase == PHASE_INSIDE)
		ledger->books.lost_events += events;
}

/*
 * Only a thread that has run can be woken again. If its idle CPU stayed silent all the same, that
 * turn was lost, even if the next switch leaves the idle task as it should.
 */
void cpu_settle_doubt(struct ledger *ledger, struct cpu *cpu)
{
	if (cpu->row == ROW_IDLE && ledger->now - cpu->doubted_at > SKEW_NS)
		cpu_lose(ledger, cpu, 1);
	cpu->doubted_at = 0;
}

// The CPU's thread has turned up on another. Either the clocks differ, or events are missing.
void cpu_displace(struct ledger *ledger, struct cpu *cpu)
{
	cpu->displaced = true;
	cpu->displaced_at = ledger->now;
}

// Without a next event, because the period ends, we claim neither.
void cpu_settle_displaced(struct ledger *ledger, struct cpu *cpu, const struct event *next_event)
{
	bool told = next_event && next_event->current != TID_UNKNOWN;

	if (told && next_event->current != cpu->tid) {
		ledger->saw_mismatch = true;
		cpu_lose(ledger, cpu, 1);
		return;
	}
	cpu->ghost = cpu->row;
	cpu->ghost_tid = cpu->tid;
	vacate(ledger, cpu, told ? cpu->displaced_at : MAX(cpu->last_event, cpu->since));
}
