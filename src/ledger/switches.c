// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Who runs on a CPU. One thread's life, and the events that divide it:
 *
 *   fork      in       out (R)        in       out (S)     waking        in      out (X)
 *    | wakeup_ | running | preempt_wait | running |   sleep   | wakeup_wait | running |
 *    |  wait   |
 */
#include "ledger/booking.h"

void settle_ambiguous(struct ledger *ledger, uint32_t row, enum span_kind kind)
{
	struct account *account = account_of(ledger, row);
	bool preempted = kind == SPAN_PREEMPT_WAIT;

	if (account->owes_count)
		book_tally(ledger, row, !preempted, preempted);
	account->ambiguous = account->owes_count = false;
	account->kind = kind;
	if (preempted) {
		become_wait(account, kind);
		account->waker = ROW_NOBODY;
	}
}

// Settles what an open span was, now that its thread runs. `seen` says that we saw it switch in.
static void decide_open_span(struct ledger *ledger, uint32_t row, bool seen)
{
	struct account *account = account_of(ledger, row);
	bool trusted = seen && account->gaps_at_switch_out == ledger->gaps;

	if (account->kind == ACCOUNT_ENDED)
		row_revive(ledger, row);
	else if (account->ambiguous)
		settle_ambiguous(ledger, row, trusted ? SPAN_PREEMPT_WAIT : SPAN_UNKNOWN);
	else if (kind_is_wait(account->kind) && !seen)
		abandon_wait(ledger, row, 0);
	else if (kind_is_block(account->kind) && account->woken_on_cpu && trusted)
		become_wait(account, SPAN_WAKEUP_WAIT);
	else if (account->kind == SPAN_THROTTLED)
		throttle_contradict(ledger, row);
}

/*
 * A thread runs on a CPU that we did not have it waiting for. If no event would have told us which
 * one its wake-up chose, this is it. Otherwise it moved, and we do not know when.
 */
static void correct_queue(const struct ledger *ledger, struct account *account,
			  const struct cpu *cpu)
{
	bool choice_unseen = account->kind == SPAN_WAKEUP_WAIT && !account->placed &&
			     !(ledger->books.knows & KNOWS_MIGRATIONS);

	account->cpu = choice_unseen || account->cpu == CPU_UNKNOWN ? cpu->id : CPU_UNKNOWN;
	idle_rebase(ledger, account);
}

ALWAYS_INLINE void end_time_off_cpu(struct ledger *ledger, struct cpu *cpu, uint32_t row,
				    struct account *account, bool seen)
{
	if (unlikely(!kind_is_wait(account->kind) || !seen))
		decide_open_span(ledger, row, seen);
	leave_queue(ledger, account);
	if (likely(kind_is_wait(account->kind) && wait_is_bookable(ledger, account))) {
		cpu->turn.waker = account->waker;
		if (account->wait_began != WAIT_UNKNOWN)
			cpu->turn.wait_before = ledger->now - account->wait_began;
		if (unlikely(account->cpu != cpu->id))
			correct_queue(ledger, account, cpu);
		book_wait(ledger, row, account, ledger->now, 0);
	} else {
		book_account(ledger, row, ROW_NOBODY, 0);
	}
}

// Gives the CPU, whose time is booked up to now, to a thread.
ALWAYS_INLINE void seat(struct ledger *ledger, struct cpu *cpu, int32_t tid, bool seen)
{
	uint32_t row = tid == TID_UNKNOWN ? ROW_NOBODY : row_of(ledger, tid);

	cpu->turn = (struct open_turn){
		.start = ledger->now,
		.wait_before = WAIT_UNKNOWN,
		.flags = seen ? 0 : SPAN_START_UNSEEN,
	};
	if (row < ROW_FIRST) {
		set_cpu_row(ledger, cpu, row, tid);
		return;
	}
	if (unlikely(account_of(ledger, row)->kind == SPAN_RUNNING) && seen &&
	    exec_explains_switch_in(ledger, row))
		row = row_of(ledger, tid);

	struct account *account = account_of(ledger, row);

	if (unlikely(account->kind == SPAN_RUNNING))
		cpu_displace(ledger, &ledger->cpus[account->cpu]);
	else
		end_time_off_cpu(ledger, cpu, row, account, seen);
	account->kind = SPAN_RUNNING;
	account->cpu = cpu->id;
	account->woken_on_cpu = account->only_described = false;
	set_cpu_row(ledger, cpu, row, tid);
	if (unlikely(account->suspended.actor)) {
		// Unless we saw the switch, we may have missed the softirq's exit too.
		if (seen && account->gaps_at_switch_out == ledger->gaps)
			cpu->handlers[cpu->depth++] = account->suspended;
		account->suspended.actor = 0;
	}
}

void cpu_name_thread(struct ledger *ledger, struct cpu *cpu, int32_t tid)
{
	uint32_t row = row_of(ledger, tid);
	const struct account *account = account_of(ledger, row);
	// We would have seen it switch in, so the wake-up that began this wait found it running.
	bool woken_here =
		account->kind == SPAN_WAKEUP_WAIT && account->cpu == cpu->id && !account->placed;

	book_cpu(ledger, cpu, ledger->now, 0);
	cpu->ghost = ROW_NOBODY;
	seat(ledger, cpu, tid, false);
	account_of(ledger, row)->woken_on_cpu = woken_here;
}

ALWAYS_INLINE void end_turn(struct ledger *ledger, const struct cpu *cpu, uint32_t row, uint64_t at,
			    const struct event *event)
{
	unsigned state = event->sched_switch.state, count = event->sched_switch.count;
	struct span *span =
		book_turn(ledger, cpu, row, at, ledger->phase == PHASE_AFTER ? SPAN_END_UNSEEN : 0);

	if (!span || span->flags & SPAN_END_UNSEEN)
		return;
	span->left_state = state;
	if (count != COUNT_BY_STATE)
		span->involuntary = count == COUNT_INVOLUNTARY;
	else if (state == TASK_PREEMPTED_OR_IDLE && row == cpu->row && row >= ROW_FIRST)
		return;
	else
		span->involuntary = kind_after_switch_out(state) == SPAN_PREEMPT_WAIT;
	span->voluntary = !span->involuntary;
}

ALWAYS_INLINE void unseat(struct ledger *ledger, const struct cpu *cpu, const struct event *event)
{
	struct account *account = account_of(ledger, cpu->row);
	unsigned state = event->sched_switch.state, kind = kind_after_switch_out(state);

	account->gaps_at_switch_out = ledger->gaps;
	if (unlikely(ledger->options.stacks))
		stacks_leave_cpu(ledger, cpu->row);
	if (unlikely(state == TASK_PREEMPTED_OR_IDLE)) {
		account->ambiguous = true;
		account->owes_count = ledger->phase == PHASE_INSIDE &&
				      event->sched_switch.count == COUNT_BY_STATE;
	}
	if (unlikely(kind == ACCOUNT_ENDED || account->replaced)) {
		if (account->ambiguous)
			settle_ambiguous(ledger, cpu->row, SPAN_UNKNOWN);
		account->exiting = true;
		row_end(ledger, cpu->row);
	} else if (kind == SPAN_PREEMPT_WAIT) {
		begin_wait(ledger, cpu->row, kind, ROW_NOBODY);
		if (unlikely(state == TASK_THROTTLED))
			throttle_hold(ledger, cpu->row);
	} else {
		account->kind = kind;
		account->since = ledger->now;
		account->syscall = event->sched_switch.syscall;
		if (unlikely(kind == SPAN_IO))
			ledger->books.knows |= KNOWS_IOWAIT;
		if (unlikely(account->woken_on_cpu || account->ambiguous))
			idle_rebase(ledger, account);
	}
}

// For a switch whose `prev` is not the tid that took the CPU.
static void reconcile(struct ledger *ledger, struct cpu *cpu, const struct event *event)
{
	int32_t prev = event->current;

	if (prev == TID_UNKNOWN)
		return;
	if (cpu->row != ROW_NOBODY) {
		if (ledger->row_of_tid[prev] == cpu->row ||
		    exec_explains_switch_out(ledger, cpu, event))
			return;
		ledger->saw_mismatch = true;
		cpu_lose(ledger, cpu, 1);
		cpu->in_gap = false;
		cpu->loss_before_window = 0;
	}
	if (!cpu->ghost || prev != cpu->ghost_tid)
		cpu_name_thread(ledger, cpu, prev);
}

ALWAYS_INLINE bool is_duplicate(struct cpu *cpu, const struct event *event)
{
	if (unlikely(event->time == cpu->last_switch.time) &&
	    event->current == cpu->last_switch.prev &&
	    event->sched_switch.next == cpu->last_switch.next)
		return true;
	cpu->last_switch.time = event->time;
	cpu->last_switch.prev = event->current;
	cpu->last_switch.next = event->sched_switch.next;
	return false;
}

void on_switch(struct ledger *ledger, struct cpu *cpu, const struct event *event)
{
	if (is_duplicate(cpu, event)) {
		ledger->books.duplicate_switches += ledger->phase == PHASE_INSIDE;
		return;
	}
	if (unlikely(event->current != cpu->tid))
		reconcile(ledger, cpu, event);
	if (unlikely(cpu->depth))
		handlers_switch_out(ledger, cpu);
	else
		book_cpu(ledger, cpu, ledger->now, 0);

	if (unlikely(cpu->ghost)) {
		end_turn(ledger, cpu, cpu->ghost, cpu->displaced_at, event);
		cpu->ghost = ROW_NOBODY;
	} else if (likely(cpu->row != ROW_NOBODY) || !(ledger->books.knows & KNOWS_ONLY_TARGET)) {
		// Between two turns of the target there may have been any number of others.
		end_turn(ledger, cpu, cpu->row, ledger->now, event);
	}
	if (cpu->row >= ROW_FIRST)
		unseat(ledger, cpu, event);
	else if (ledger->saw_wakeup && cpu->row == ROW_IDLE)
		delivery_leave_idle(ledger, cpu);
	seat(ledger, cpu, event->sched_switch.next, true);
}
