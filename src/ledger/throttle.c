// SPDX-License-Identifier: GPL-2.0-or-later
// A runnable thread whose group has used up its quota on a CPU is throttled, and waits for nobody.
#include <sched.h>

#include "ledger/booking.h"

static struct throttled_group *find_group(const struct cpu *cpu, uint32_t group)
{
	vector_each (held, &cpu->throttled_groups)
		if (held->group == group)
			return held;
	return NULL;
}

static void forget_group(struct cpu *cpu, struct throttled_group *held)
{
	*held = cpu->throttled_groups.items[--cpu->throttled_groups.count];
}

// Quotas leave the real-time classes alone.
static bool is_subject(const struct ledger *ledger, uint32_t row, uint32_t group)
{
	int policy = thread_of(ledger, row)->policy;

	return group && account_of(ledger, row)->quota_group == group && policy != SCHED_FIFO &&
	       policy != SCHED_RR && policy != SCHED_DEADLINE;
}

void throttle_hold(struct ledger *ledger, uint32_t row)
{
	struct account *account = account_of(ledger, row);

	if (!kind_is_wait(account->kind))
		return;
	if (account->was_cut)
		book_wait(ledger, row, account, account->since, 0);
	account->was_cut = false;
	account->kind_after_throttling = account->kind;
	account->kind = SPAN_THROTTLED;
	ledger->books.knows |= KNOWS_THROTTLING;
}

void throttle_check(struct ledger *ledger, const struct cpu *cpu, uint32_t row)
{
	uint32_t group = account_of(ledger, row)->quota_group;

	if (find_group(cpu, group) && is_subject(ledger, row, group))
		throttle_hold(ledger, row);
}

void throttle_release(struct ledger *ledger, uint32_t row)
{
	struct account *account = account_of(ledger, row);

	book_account(ledger, row, ROW_NOBODY, 0);
	become_wait(account, account->kind_after_throttling);
	account->delivered = ledger->now;
	idle_rebase(ledger, account);
}

// We lost the refill, or the thread left the group or was lent a real-time priority. When, we
// cannot tell.
void throttle_contradict(struct ledger *ledger, uint32_t row)
{
	struct account *account = account_of(ledger, row);

	account->kind = SPAN_UNKNOWN;
	if (!account->queued)
		return;

	struct cpu *cpu = &ledger->cpus[account->cpu];
	uint32_t group = account->quota_group;
	struct throttled_group *held = find_group(cpu, group);

	if (!held || held->gaps == ledger->gaps)
		return;
	forget_group(cpu, held);
	for (uint32_t other = cpu->first_waiter, next; other; other = next) {
		next = account_of(ledger, other)->next_waiter;
		if (account_of(ledger, other)->kind == SPAN_THROTTLED &&
		    is_subject(ledger, other, group))
			abandon_wait(ledger, other, 0);
	}
}

void on_throttle(struct ledger *ledger, const struct event *event)
{
	struct cpu *cpu = &ledger->cpus[event->throttle.cpu];
	uint32_t group = event->throttle.group, edge = event->throttle.edge;
	struct throttled_group *held = find_group(cpu, group);

	ledger->books.knows |= KNOWS_THROTTLING;
	ledger->books.cpu_limit = MAX(ledger->books.cpu_limit, event->throttle.cpu + 1);
	if (held)
		forget_group(cpu, held);
	if (edge == THROTTLE_BEGIN)
		*vector_add(&cpu->throttled_groups) =
			(struct throttled_group){ group, ledger->gaps };
	for (uint32_t row = cpu->first_waiter; row; row = account_of(ledger, row)->next_waiter) {
		struct account *account = account_of(ledger, row);

		if (!is_subject(ledger, row, group))
			continue;
		if (edge == THROTTLE_BEGIN && kind_is_wait(account->kind)) {
			book_account(ledger, row, ROW_NOBODY, 0);
			account->was_cut = false;
		}
		if (edge != THROTTLE_END)
			throttle_hold(ledger, row);
		if (edge != THROTTLE_BEGIN && account->kind == SPAN_THROTTLED)
			throttle_release(ledger, row);
	}
}
