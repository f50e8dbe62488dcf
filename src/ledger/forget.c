// SPDX-License-Identifier: GPL-2.0-or-later
// Retires the rows of dead threads, and tells the string table what is still needed. See ledger.h.
#include <sys/mman.h>

#include "base/cleanup.h"
#include "ledger/booking.h"

// A thread's tid can still turn up in events just after its end.
#define GRACE_NS NS_PER_S
#define EVERY_ROUND UINT64_MAX

struct keeper {
	struct ledger *ledger;
	bool *rows;
};

void keep_string(struct keeper *keeper, uint32_t id)
{
	string_in_use(keeper->ledger, id);
}

void keep_actor(struct keeper *keeper, uint32_t actor)
{
	if (!actor_is_row(actor))
		keep_string(keeper, actor & ACTOR_ID_MASK);
	else if (actor < keeper->ledger->accounts.count)
		keeper->rows[actor] = true;
}

void forget_hold_strings(void *context, struct intern *table)
{
	const struct ledger *ledger = context;

	for (uint32_t id = 0; id < ledger->round_of_string.count; id++)
		if (ledger->round_of_string.items[id] >= ledger->round)
			intern_keep(table, id);
}

static void pin_string(struct ledger *ledger, uint32_t id)
{
	string_in_use(ledger, id);
	ledger->round_of_string.items[id] = EVERY_ROUND;
}

void forget_pin_strings(struct ledger *ledger)
{
	for (uint32_t id = 0; id < ledger->round_of_string.count; id++)
		if (ledger->round_of_string.items[id] == ledger->round)
			pin_string(ledger, id);
}

static void pin_actor(struct ledger *ledger, uint32_t actor)
{
	if (actor_is_row(actor))
		account_of(ledger, actor)->pinned = true;
}

void forget_pin_spans(struct ledger *ledger)
{
	for (const struct span *span = ledger->spans; span < ledger->next_span; span++) {
		pin_actor(ledger, span->row);
		pin_actor(ledger, span->cause);
		if (kind_is_wait(span->kind))
			pin_actor(ledger, span->holder);
		if (kind_is_block(span->kind) && span->stacks) {
			pin_string(ledger, span->stacks->frames);
			pin_string(ledger, span->stacks->waker_frames);
		}
	}
}

static bool last_period_may_name(const struct ledger *ledger, uint32_t row)
{
	return ledger->phase == PHASE_AFTER &&
	       (thread_of(ledger, row)->born <= ledger->limit || account_of(ledger, row)->pinned);
}

static void keep_tid(struct keeper *keeper, int32_t tid)
{
	if (tid != TID_UNKNOWN)
		keep_actor(keeper, keeper->ledger->row_of_tid[tid]);
}

static void keep_for_thread(struct keeper *keeper, uint32_t row)
{
	const struct ledger *ledger = keeper->ledger;
	const struct thread *thread = thread_of(ledger, row);
	const struct account *account = account_of(ledger, row);

	// The target's own row tells when its pid goes to another process.
	if (ledger->target.pid && thread->tid == ledger->target.pid)
		keep_actor(keeper, row);
	if (account->kind == ACCOUNT_ENDED && thread->ended + GRACE_NS < ledger->now &&
	    !last_period_may_name(ledger, row))
		return;
	keep_actor(keeper, row);
	keep_actor(keeper, account->waker);
	// A leader that has ended still speaks for its process.
	keep_tid(keeper, thread->kernel_pid);
	keep_tid(keeper, thread->kernel_parent_pid);
}

static void keep_what_we_need(struct keeper *keeper)
{
	struct ledger *ledger = keeper->ledger;

	for (uint32_t row = ROW_FIRST; row < ledger->accounts.count; row++)
		if (!account_of(ledger, row)->retired)
			keep_for_thread(keeper, row);
	for (unsigned id = 0; id < ledger->books.cpu_limit; id++) {
		const struct cpu *cpu = &ledger->cpus[id];

		keep_actor(keeper, cpu->row);
		keep_actor(keeper, cpu->ghost);
		keep_actor(keeper, cpu->being_woken);
		keep_actor(keeper, cpu->turn.waker);
	}
	vector_each (mark, &ledger->books.marks)
		keep_actor(keeper, mark->row);
	keep_actor(keeper, ledger->books.phase_row);
	keep_string(keeper, ledger->target.cgroup_string);
	stacks_keep(ledger, keeper);
}

// Tids sweep through all their range, and would leave every page of the table in memory.
static void release_tid(struct ledger *ledger, int32_t tid, uint32_t row)
{
	size_t per_page = getpagesize() / sizeof(*ledger->row_of_tid);
	uint32_t *page = &ledger->row_of_tid[tid - tid % per_page];

	if (ledger->row_of_tid[tid] != row)
		return;
	ledger->row_of_tid[tid] = ROW_NOBODY;
	// The next tid is the likeliest to be in use.
	for (size_t step = 1; step < per_page; step++)
		if (page[(tid + step) & (per_page - 1)])
			return;
	madvise(page, per_page * sizeof(*page), MADV_DONTNEED);
}

static void retire(struct ledger *ledger, uint32_t row)
{
	release_tid(ledger, account_of(ledger, row)->filed_under, row);
	stacks_forget(ledger, row);
	unsplit_forget(ledger, row);
	row_clear(ledger, row, TID_UNKNOWN);
	thread_of(ledger, row)->outside_window = true;
	thread_of(ledger, row)->ended = 0;
	account_of(ledger, row)->kind = ACCOUNT_ENDED;
	account_of(ledger, row)->retired = true;
}

static void keep_description(struct keeper *keeper, uint32_t row)
{
	struct thread *thread = thread_of(keeper->ledger, row);

	keep_string(keeper, thread->name);
	keep_string(keeper, thread->affinity);
	keep_string(keeper, thread->cgroup);
	keep_string(keeper, account_of(keeper->ledger, row)->late_name);
	if (!keeper->rows[thread->parent])
		thread->parent = ROW_NOBODY;
}

void forget_end_round(struct ledger *ledger)
{
	const struct ledger_options *options = &ledger->options;
	size_t count = ledger->accounts.count, first_new = ledger->free_rows.count;
	AUTO_FREE bool *kept = xcalloc(count, sizeof(*kept));
	struct keeper keeper = { ledger, kept };
	bool tells_caller = ledger->phase != PHASE_AFTER;

	ledger->round++;
	keep_what_we_need(&keeper);
	if (tells_caller && options->keep)
		options->keep(options->context, &keeper);
	for (uint32_t row = ROW_FIRST; row < count; row++) {
		if (account_of(ledger, row)->retired)
			continue;
		if (kept[row])
			keep_description(&keeper, row);
		else
			*vector_add(&ledger->free_rows) = row;
	}
	for (size_t i = first_new; i < ledger->free_rows.count; i++) {
		if (tells_caller && options->forget)
			options->forget(options->context, &ledger->books,
					ledger->free_rows.items[i]);
		retire(ledger, ledger->free_rows.items[i]);
	}
	idle_forget_groups(ledger);
	ledger->round_began = ledger->now;
}
