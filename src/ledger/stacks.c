// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Joins stacks to blocks. Only a thread itself can read its user stack, so that comes after the
 * wake-up has closed the block's span, and we hold the span back:
 *
 *   out (S)        waking          in              out
 *    |    block     |  wakeup_wait  |    running    |
 *    ^ imported     ^ kernel's,     ^ with the      ^ the span is sent
 *      stacks         and waker's     user's
 */
#include "ledger/booking.h"

struct last_block *last_block_of(struct ledger *ledger, uint32_t row)
{
	vector_grow(&ledger->last_blocks, row + 1);
	return &ledger->last_blocks.items[row];
}

static uint64_t length_of(const struct ledger *ledger, const struct last_block *block)
{
	return (block->ended ?: ledger->now) - block->began;
}

static void send_held(struct ledger *ledger, struct last_block *block)
{
	if (!block->is_held)
		return;
	block->is_held = false;

	size_t place = span_next(ledger) - ledger->spans;

	ledger->stacks_of_spans[place] = block->stacks;
	ledger->spans[place] = block->span;
	ledger->spans[place].stacks = &ledger->stacks_of_spans[place];
}

static void begin_block(struct ledger *ledger, struct last_block *block, uint64_t began)
{
	send_held(ledger, block);
	block->began = began;
	block->ended = 0;
	block->stacks = (struct block_stacks){ 0 };
}

void stacks_leave_cpu(struct ledger *ledger, uint32_t row)
{
	if (ledger->books.knows & KNOWS_STACKS)
		begin_block(ledger, last_block_of(ledger, row), ledger->now);
}

// The stacks that we have are from before a gap, so they may be another block's.
void stacks_find_blocked(struct ledger *ledger, uint32_t row)
{
	if (ledger->options.stacks && row < ledger->last_blocks.count)
		begin_block(ledger, last_block_of(ledger, row), 0);
}

void stacks_hold_block(struct ledger *ledger)
{
	const struct span span = ledger->next_span[-1];

	if (!(ledger->books.knows & KNOWS_STACKS) || !kind_is_block(span.kind))
		return;
	ledger->next_span--;

	struct last_block *block = last_block_of(ledger, span.row);

	if (block->ended) // a snapshot found this one, after a gap
		begin_block(ledger, block, 0);
	block->span = span;
	block->is_held = true;
	if (span.flags & SPAN_CONTINUES)
		return;
	block->ended = ledger->now;
	block->gaps = ledger->gaps;
	if (!block->stacks.frames && block->began &&
	    length_of(ledger, block) < ledger->stack_quantum)
		block->stacks.quantum = ledger->stack_quantum;
}

void stacks_end_period(struct ledger *ledger)
{
	vector_each (block, &ledger->last_blocks)
		send_held(ledger, block);
}

void stacks_keep(const struct ledger *ledger, struct keeper *keeper)
{
	vector_each (block, &ledger->last_blocks) {
		keep_string(keeper, block->stacks.frames);
		keep_string(keeper, block->stacks.waker_frames);
		if (block->is_held) {
			keep_actor(keeper, block->span.row);
			keep_actor(keeper, block->span.cause);
		}
	}
}

void stacks_forget(struct ledger *ledger, uint32_t row)
{
	if (row < ledger->last_blocks.count)
		ledger->last_blocks.items[row] = (struct last_block){ 0 };
}

// The interrupt that takes a sample is open on the CPU too, so only a softirq tells.
static bool is_in_softirq(const struct cpu *cpu)
{
	for (unsigned i = 0; i < cpu->depth; i++)
		if (cpu->handlers[i].actor & ACTOR_SOFTIRQ)
			return true;
	return false;
}

static void on_sample(struct ledger *ledger, uint32_t row, const struct event *event)
{
	const struct account *account = account_of(ledger, row);

	if (account->kind != SPAN_RUNNING || is_in_softirq(&ledger->cpus[account->cpu]))
		return;

	struct span *span =
		span_add(ledger, SPAN_SAMPLE, row, account->cpu, ledger->now, ledger->now, 0);

	if (span)
		span->event = event;
}

static void take_frames(const struct ledger *ledger, struct last_block *block,
			const struct event *event)
{
	// The first comes as the lot is drawn. Taking the stacks makes the block a little longer.
	if (!block->stacks.frames) {
		uint64_t length = length_of(ledger, block);
		bool was_drawn = block->began && length < event->stack.quantum;

		block->stacks.quantum = was_drawn ? event->stack.quantum : 0;
		block->stacks.length = was_drawn ? length : 0;
	}
	block->stacks.frames = event->stack.frames;
}

void on_stack(struct ledger *ledger, const struct event *event)
{
	uint32_t row = ledger->row_of_tid[event->stack.tid];

	if (!ledger->options.stacks || row < ROW_FIRST)
		return;
	if (event->stack.kind == STACK_RUNNING) {
		on_sample(ledger, row, event);
		return;
	}

	struct last_block *block = last_block_of(ledger, row);
	unsigned kind = account_of(ledger, row)->kind;

	// It may be of a later block than the one that we hold, whose start was lost.
	if (block->ended && (block->gaps != ledger->gaps || kind_is_block(kind)))
		begin_block(ledger, block, 0);
	if (event->stack.kind == STACK_BLOCK)
		take_frames(ledger, block, event);
	else if (kind != SPAN_RUNNING && kind != SPAN_PREEMPT_WAIT) // else it ended no block
		block->stacks.waker_frames = event->stack.frames;
}
