// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/hindsight.h"

#include <stdlib.h>

#include "view/names.h"

static uint64_t period_of(const struct hindsight *hindsight, const struct books *books,
			  uint64_t time)
{
	return time > books->start ? (time - books->start - 1) / hindsight->interval : 0;
}

void hindsight_fold(struct hindsight *hindsight, const struct books *books,
		    const struct span *spans, size_t count)
{
	for (const struct span *span = spans; span < spans + count; span++)
		hindsight->now = MAX(hindsight->now, span->to);
	for (const struct span *span = spans; span < spans + count; span++) {
		if (kind_is_block(span->kind)) {
			// Its stacks come after its end, so an edge that falls there hides them
			// too.
			uint64_t known_at = span->stacks ? hindsight->now : span->to;

			if (span->from < span->to && period_of(hindsight, books, span->from) !=
							     period_of(hindsight, books, known_at))
				*vector_add(&hindsight->blocks) = (struct cut_block){
					span->from, span->to, span->row, span->cause,
					.stacks = span->stacks ? *span->stacks
							       : (struct block_stacks){ 0 }
				};
			continue;
		}

		uint32_t sender = loopback_take(&hindsight->loopback, books, span);

		if (!sender || !hindsight->blocks.count)
			continue;

		struct cut_block *last = &hindsight->blocks.items[hindsight->blocks.count - 1];

		if (last->row == span->subject && last->to == span->to)
			last->sender = sender;
	}
}

static uint32_t move_string(const struct books *books, struct intern *strings, uint32_t id)
{
	return id ? intern_string(strings, text_of(books, id)) : STRING_NONE;
}

// Equal if they overlap.
static int compare_blocks(const void *left, const void *right)
{
	const struct cut_block *a = left, *b = right;

	if (a->row != b->row)
		return a->row < b->row ? -1 : 1;
	return (a->from >= b->to) - (a->to <= b->from);
}

void hindsight_settle(struct hindsight *hindsight, const struct books *books,
		      struct intern *strings)
{
	vector_each (block, &hindsight->blocks) {
		if (!actor_is_row(block->waker))
			block->waker = (block->waker & ~ACTOR_ID_MASK) |
				       move_string(books, strings, block->waker & ACTOR_ID_MASK);
		if (!loopback_is_certain(&hindsight->loopback, books))
			block->sender = ROW_NOBODY;
		block->stacks.frames = move_string(books, strings, block->stacks.frames);
		block->stacks.waker_frames =
			move_string(books, strings, block->stacks.waker_frames);
	}
	if (hindsight->blocks.count)
		qsort(hindsight->blocks.items, hindsight->blocks.count, sizeof(struct cut_block),
		      compare_blocks);
	vector_each (thread, &books->threads)
		*vector_add(&hindsight->parents) = thread->parent;
}

const struct cut_block *hindsight_find(const struct hindsight *hindsight, const struct span *span)
{
	const struct cut_block part = { span->from, span->to, span->row };

	if (!hindsight || !hindsight->blocks.count)
		return NULL;
	return bsearch(&part, hindsight->blocks.items, hindsight->blocks.count, sizeof(part),
		       compare_blocks);
}

uint32_t hindsight_forebear(const struct hindsight *hindsight, const struct books *books,
			    uint32_t actor)
{
	while (actor_is_row(actor) && actor >= books->threads.count) {
		uint32_t parent = hindsight->parents.items[actor];

		actor = parent < actor ? parent : ROW_NOBODY;
	}
	return actor;
}

void hindsight_release(struct hindsight *hindsight)
{
	free(hindsight->blocks.items);
	free(hindsight->parents.items);
	loopback_release(&hindsight->loopback);
	*hindsight = (struct hindsight){ 0 };
}
