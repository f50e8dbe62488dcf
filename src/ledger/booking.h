// SPDX-License-Identifier: GPL-2.0-or-later
// Closes open spans and sends them on. Inline, because a switch does this three times.
#pragma once

#include "ledger/state.h"

void spans_flush(struct ledger *ledger);
void book_tally(struct ledger *ledger, uint32_t row, uint32_t voluntary, uint32_t involuntary);
void book_unknown(struct ledger *ledger, uint32_t row, uint64_t from, uint64_t to);
// Books a CPU's open span as unknown, for the CPU and for its thread.
void book_cpu_unknown(struct ledger *ledger, struct cpu *cpu);
// For a wake-up wait that is about to be booked up to `to`, with these flags.
void book_delivery(struct ledger *ledger, uint32_t row, uint64_t to, unsigned flags);
// Cuts the waits for a CPU, so that none overlaps too many of its spans.
void book_waiters(struct ledger *ledger, struct cpu *cpu);

// Clips the latest span to the period. NULL if it lies beyond, and so has been taken back.
struct span *span_clip(struct ledger *ledger) __attribute__((cold));

// Room for one more in the batch.
ALWAYS_INLINE struct span *span_next(struct ledger *ledger)
{
	if (unlikely(ledger->next_span == ledger->spans + SPAN_BATCH))
		spans_flush(ledger);
	return ledger->next_span++;
}

// A span clipped to the period, for the caller to complete; NULL if nobody wants it.
ALWAYS_INLINE struct span *span_add(struct ledger *ledger, unsigned kind, uint32_t row,
				    unsigned cpu, uint64_t from, uint64_t to, unsigned flags)
{
	if (!(ledger->wanted & BIT(kind)))
		return NULL;

	struct span *span = span_next(ledger);

	*span = (struct span){ from, to, row, .cpu = cpu, .kind = kind, .flags = flags };
	return unlikely(from < ledger->books.from || to > ledger->limit) ? span_clip(ledger) : span;
}

ALWAYS_INLINE uint32_t cpu_actor(const struct cpu *cpu)
{
	return cpu->depth ? cpu->handlers[cpu->depth - 1].actor : cpu->row;
}

// Who is at work on the event's CPU: in an interrupt the thread there is a bystander.
ALWAYS_INLINE uint32_t acting(struct ledger *ledger, const struct event *event)
{
	const struct cpu *cpu = &ledger->cpus[event->cpu];
	uint32_t handler = cpu->depth ? cpu_actor(cpu) : 0, row = cpu->row;

	if (event->context == CONTEXT_HARDIRQ)
		return handler & ACTOR_HARDIRQ ? handler : ACTOR_HARDIRQ;
	if (event->context == CONTEXT_SOFTIRQ)
		return handler & ACTOR_SOFTIRQ ? handler : ACTOR_SOFTIRQ;
	// Only a hard interrupt can have no other inside it.
	if (unlikely(event->context == CONTEXT_IN_DOUBT))
		return handler & ACTOR_HARDIRQ ? handler : ROW_NOBODY;
	if (handler && event->context != CONTEXT_TASK)
		return handler;
	if (unlikely(event->current != cpu->tid) && event->current != TID_UNKNOWN)
		row = exec_row_of_current(ledger, cpu, event->current);
	// The idle task wakes next to nobody: this is an interrupt that the source does not show.
	return row == ROW_IDLE && event->context != CONTEXT_TASK ? ROW_NOBODY : row;
}

ALWAYS_INLINE void book_cpu(struct ledger *ledger, struct cpu *cpu, uint64_t to, unsigned flags)
{
	unsigned kind = SPAN_RUNNING;
	uint32_t handler = 0;

	if (cpu->depth) {
		handler = cpu_actor(cpu);
		kind = handler & ACTOR_SOFTIRQ ? SPAN_SOFTIRQ : SPAN_HARDIRQ;
	} else if (cpu->row < ROW_FIRST) {
		kind = cpu->row == ROW_IDLE ? SPAN_IDLE : SPAN_CPU_UNKNOWN;
	}

	struct span *span = span_add(ledger, kind, cpu->row, cpu->id, cpu->since, to, flags);

	if (span)
		span->cause = handler;
	cpu->since = to;
	cpu->spans_since_cut++;
}

// NULL if nobody wants it.
ALWAYS_INLINE struct span *book_turn(struct ledger *ledger, const struct cpu *cpu, uint32_t row,
				     uint64_t to, unsigned flags)
{
	const struct open_turn *turn = &cpu->turn;
	struct span *span =
		span_add(ledger, SPAN_TURN, row, cpu->id, turn->start, to, flags | turn->flags);

	if (span) {
		span->flags |= turn->start < ledger->books.from ? SPAN_START_UNSEEN : 0;
		span->cause = turn->waker;
		span->wait_before = turn->wait_before;
	}
	return span;
}

ALWAYS_INLINE void idle_rebase(const struct ledger *ledger, struct account *account)
{
	if (account->idle_group)
		account->idle_base = idle_elsewhere_total(ledger, account);
}

// Without wake-ups, a wait after a fork would be the only one of its kind.
ALWAYS_INLINE bool wait_is_bookable(const struct ledger *ledger, const struct account *account)
{
	return account->kind != SPAN_WAKEUP_WAIT ||
	       ledger->books.knows & (KNOWS_WAKEUPS | KNOWS_ONLY_TARGET);
}

ALWAYS_INLINE void book_wait(struct ledger *ledger, uint32_t row, struct account *account,
			     uint64_t to, unsigned flags)
{
	if (ledger->saw_wakeup && ledger->wanted & BIT(SPAN_DELIVERY) &&
	    account->kind == SPAN_WAKEUP_WAIT)
		book_delivery(ledger, row, to, flags);

	struct span *span =
		span_add(ledger, account->kind, row, account->cpu, account->since, to, flags);

	account->since = to;
	account->was_cut = true;
	if (!span)
		return;
	if (unlikely(account->wait_began == WAIT_UNKNOWN ||
		     account->wait_began < ledger->books.start))
		span->flags |= SPAN_START_UNSEEN;
	span->cause = account->waker;
	if (account->cpu != CPU_UNKNOWN)
		span->holder = cpu_actor(&ledger->cpus[account->cpu]);
	if (account->idle_group) {
		uint64_t base = account->idle_base;
		// A loss ends a wait in the past; what has accrued since may all lie in the gap.
		uint64_t doubtful = MIN(ledger->now, ledger->limit) - span->to;

		idle_rebase(ledger, account);
		if (account->idle_base > base + doubtful && span->holder != ROW_NOBODY)
			span->idle_elsewhere =
				MIN(account->idle_base - base - doubtful, span->to - span->from);
	}
}

// Books the open span of a thread that is off the CPUs. `cause` is who ended a block.
ALWAYS_INLINE void book_account(struct ledger *ledger, uint32_t row, uint32_t cause, unsigned flags)
{
	struct account *account = account_of(ledger, row);

	if (kind_is_wait(account->kind)) {
		if (likely(wait_is_bookable(ledger, account))) {
			book_wait(ledger, row, account, ledger->now, flags);
			return;
		}
		book_unknown(ledger, row, account->since, ledger->now);
	} else if (unlikely(account->kind == ACCOUNT_UNSPLIT)) {
		unsplit_hold(ledger, row, flags);
	} else {
		struct span *span = span_add(ledger, account->kind, row, account->cpu,
					     account->since, ledger->now, flags);

		if (span) {
			span->cause = cause;
			span->syscall = account->syscall;
			if (unlikely(ledger->options.stacks))
				stacks_hold_block(ledger);
		}
	}
	account->since = ledger->now;
}

ALWAYS_INLINE void leave_queue(struct ledger *ledger, struct account *account)
{
	if (!account->queued)
		return;
	account->queued = false;
	if (account->next_waiter)
		account_of(ledger, account->next_waiter)->previous_waiter =
			account->previous_waiter;
	if (account->previous_waiter)
		account_of(ledger, account->previous_waiter)->next_waiter = account->next_waiter;
	else
		ledger->cpus[account->cpu].first_waiter = account->next_waiter;
}

// A thread that waits for a CPU in a gap may be running there for all we know.
ALWAYS_INLINE void join_queue(struct ledger *ledger, uint32_t row)
{
	struct account *account = account_of(ledger, row);

	if (unlikely(account->cpu == CPU_UNKNOWN))
		return;

	struct cpu *cpu = &ledger->cpus[account->cpu];

	if (unlikely(cpu->in_gap)) {
		if (account->was_cut)
			book_wait(ledger, row, account, account->since, SPAN_END_UNSEEN);
		account->kind = SPAN_UNKNOWN;
		return;
	}
	account->queued = true;
	account->previous_waiter = ROW_NOBODY;
	account->next_waiter = cpu->first_waiter;
	if (cpu->first_waiter)
		account_of(ledger, cpu->first_waiter)->previous_waiter = row;
	cpu->first_waiter = row;
	if (unlikely(cpu->throttled_groups.count))
		throttle_check(ledger, cpu, row);
}

// Makes the open span, from its start, a wait for the account's CPU.
ALWAYS_INLINE void become_wait(struct account *account, unsigned kind)
{
	account->kind = kind;
	account->wait_began = account->since;
	account->delivered = NOT_DELIVERED;
	account->was_cut = account->woken_on_cpu = account->woken_again = account->placed = false;
}

ALWAYS_INLINE void begin_wait(struct ledger *ledger, uint32_t row, unsigned kind, uint32_t waker)
{
	struct account *account = account_of(ledger, row);

	account->since = ledger->now;
	account->waker = waker;
	become_wait(account, kind);
	idle_rebase(ledger, account);
	join_queue(ledger, row);
}

// The wait ends unseen at `at`, or was never one if it began later.
static inline void abandon_wait(struct ledger *ledger, uint32_t row, uint64_t at)
{
	struct account *account = account_of(ledger, row);

	leave_queue(ledger, account);
	if (wait_is_bookable(ledger, account) && (account->since < at || account->was_cut))
		book_wait(ledger, row, account, MAX(at, account->since), SPAN_END_UNSEEN);
	account->kind = SPAN_UNKNOWN;
}

ALWAYS_INLINE void set_account_cpu(struct ledger *ledger, struct account *account, unsigned cpu)
{
	if (cpu == CPU_UNKNOWN)
		return;
	account->cpu = cpu;
	ledger->books.cpu_limit = MAX(ledger->books.cpu_limit, cpu + 1);
}

ALWAYS_INLINE void set_cpu_row(struct ledger *ledger, struct cpu *cpu, uint32_t row, int32_t tid)
{
	if (ledger->options.wait_detail && (cpu->row == ROW_IDLE) != (row == ROW_IDLE))
		idle_change(ledger, cpu, row == ROW_IDLE);
	if (unlikely(cpu->row == ROW_NOBODY))
		idle_forget_waits(ledger, cpu);
	cpu->row = row;
	cpu->tid = tid;
}
