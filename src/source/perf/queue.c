// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/perf/queue.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>

#include "base/cleanup.h"
#include "source/scratch.h"

#define BLOCK_SIZE (64 * 1024)
#define PREFETCH_DISTANCE 512
#define SPILL_BUFFER_SIZE (16 * 1024)

// Items in the order in which they came.
struct block {
	struct block *next_free;
	size_t users; // its runs, and the queue while it is being filled
	_Alignas(struct item) uint8_t bytes[BLOCK_SIZE];
};

// Where a run in the temporary file goes on. It gets its buffer when its turn comes.
struct spill {
	uint64_t start, offset, end;
	uint8_t *buffer;
};

// One that has ended has neither a block nor a spill.
struct run {
	uint64_t time; // of the item at `at`
	uint8_t *at, *end;
	struct block *block;
	struct spill *spill; // in place of a block
};

static void drop_block(struct perf_queue *queue, struct block *block)
{
	if (!block || --block->users)
		return;
	block->next_free = queue->free_blocks;
	queue->free_blocks = block;
	queue->blocks_in_use--;
}

static void drop_run(struct perf_queue *queue, struct run *run)
{
	struct spill *spill = run->spill;

	drop_block(queue, run->block);
	*run = (struct run){ 0 };
	if (!spill)
		return;
	fallocate(queue->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, spill->start,
		  spill->end - spill->start);
	free(spill->buffer);
	free(spill);
}

static void add_run(struct perf_queue *queue, struct run run)
{
	heap_push(&queue->heap, (struct turn){ run.time, queue->runs.count });
	*vector_add(&queue->runs) = run;
}

// Forgets the runs that have ended, and makes a new heap of the others.
static void line_up(struct perf_queue *queue, bool with_spills)
{
	size_t kept = 0;

	queue->heap.count = 0;
	vector_each (run, &queue->runs) {
		if (run->block || (run->spill && with_spills))
			heap_push(&queue->heap, (struct turn){ run->time, kept });
		if (run->block || run->spill)
			queue->runs.items[kept++] = *run;
	}
	queue->runs.count = kept;
}

static void close_run(struct perf_queue *queue)
{
	if (queue->start == queue->end)
		return;
	queue->block->users++;
	add_run(queue, (struct run){ ((struct item *)queue->start)->time, queue->start, queue->end,
				     queue->block });
	queue->start = queue->end;
}

// Reads the next whole items of a run in the file.
static bool refill(struct perf_queue *queue, struct run *run)
{
	struct spill *spill = run->spill;

	if (!spill || spill->offset == spill->end)
		return false;
	if (!spill->buffer)
		spill->buffer = xcalloc(1, SPILL_BUFFER_SIZE);

	size_t size = MIN(SPILL_BUFFER_SIZE, spill->end - spill->offset), whole = 0;

	if (pread(queue->fd, spill->buffer, size, spill->offset) != (ssize_t)size) {
		queue->status = fail_errno(&queue->error, "cannot read a temporary file");
		return false;
	}
	while (whole + sizeof(struct item) <= size) {
		size_t space = item_space(((struct item *)(spill->buffer + whole))->size);

		if (whole + space > size)
			break;
		whole += space;
	}
	spill->offset += whole;
	run->at = spill->buffer;
	run->end = spill->buffer + whole;
	return true;
}

static inline void merge(struct perf_queue *queue, uint64_t until, item_consumer *consume,
			 void *context)
{
	turn_heap *heap = &queue->heap;

	while (heap->count && heap->items[0].time <= until && !queue->status) {
		size_t index = heap->items[0].index;
		struct run *run = &queue->runs.items[index];

		if (unlikely(!run->at) && !refill(queue, run))
			return;

		uint64_t rival = MIN(until, heap_second_time(heap));
		uint8_t *at = run->at, *end = run->end;

		do {
			const struct item *item = (struct item *)at;

			at += item_space(item->size);
			__builtin_prefetch(at + PREFETCH_DISTANCE);
			consume(context, item);
		} while (at < end && ((struct item *)at)->time < rival);

		run->at = at;
		if (likely(at < end) || refill(queue, run)) {
			run->time = ((struct item *)run->at)->time;
			heap_replace_first(heap, (struct turn){ run->time, index });
		} else {
			drop_run(queue, run);
			heap_drop_first(heap);
		}
	}
}

struct spiller {
	struct perf_queue *queue;
	size_t used;
	uint8_t bytes[BLOCK_SIZE];
};

static void flush_spiller(struct spiller *spiller)
{
	struct perf_queue *queue = spiller->queue;

	if (!queue->status)
		queue->status =
			scratch_write(queue->fd, spiller->bytes, spiller->used, &queue->error);
	queue->file_size += spiller->used;
	spiller->used = 0;
}

static void spill_item(void *context, const struct item *item)
{
	struct spiller *spiller = context;
	size_t space = item_space(item->size);

	if (spiller->used + space > sizeof(spiller->bytes))
		flush_spiller(spiller);
	memcpy(spiller->bytes + spiller->used, item, space);
	spiller->used += space;
}

// Replaces the runs in memory with one in the file. After a failure they are just dropped.
static void spill_runs(struct perf_queue *queue)
{
	AUTO_FREE struct spiller *spiller = xcalloc(1, sizeof(*spiller));
	AUTO_FREE struct spill *spill = xcalloc(1, sizeof(*spill));

	if (queue->fd < 0 && !queue->status) {
		queue->fd = scratch_file(&queue->error);
		queue->status = MIN(queue->fd, 0);
	}
	line_up(queue, false);

	uint64_t time = queue->heap.count ? queue->heap.items[0].time : 0;

	spiller->queue = queue;
	spill->start = spill->offset = queue->file_size;
	merge(queue, UINT64_MAX, spill_item, spiller);
	flush_spiller(spiller);
	spill->end = queue->file_size;
	vector_each (run, &queue->runs)
		if (run->block)
			drop_run(queue, run);
	line_up(queue, true);
	if (spill->end > spill->start)
		add_run(queue, (struct run){ time, .spill = TAKE(spill) });
}

static void start_block(struct perf_queue *queue)
{
	// Records written backwards make a run each.
	size_t overhead = queue->runs.count * (sizeof(struct run) + sizeof(struct turn));

	drop_block(queue, queue->block);
	if (queue->blocks_in_use * BLOCK_SIZE + overhead > queue->budget)
		spill_runs(queue);

	struct block *block = queue->free_blocks ?: xcalloc(1, sizeof(*block));

	queue->free_blocks = block->next_free;
	queue->blocks_in_use++;
	block->users = 1;
	queue->block = block;
	queue->start = queue->end = block->bytes;
	queue->limit = block->bytes + BLOCK_SIZE;
}

void perf_queue_start_run(struct perf_queue *queue, size_t space)
{
	close_run(queue);
	if (space > (size_t)(queue->limit - queue->end))
		start_block(queue);
}

struct perf_queue *perf_queue_create(size_t budget, item_consumer *consume, void *context)
{
	struct perf_queue *queue = xcalloc(1, sizeof(*queue));

	queue->consume = consume;
	queue->context = context;
	queue->budget = budget;
	queue->fd = -1;
	start_block(queue);
	return queue;
}

void perf_queue_destroy(struct perf_queue *queue)
{
	if (!queue)
		return;
	vector_each (run, &queue->runs)
		drop_run(queue, run);
	drop_block(queue, queue->block);
	for (struct block *block = queue->free_blocks, *next; block; block = next) {
		next = block->next_free;
		free(block);
	}
	close_cleanup(&queue->fd);
	free(queue->runs.items);
	free(queue->heap.items);
	free(queue);
}

int perf_queue_release(struct perf_queue *queue, uint64_t time, struct error *error)
{
	close_run(queue);
	merge(queue, time, queue->consume, queue->context);
	if (queue->runs.count > 2 * queue->heap.count)
		line_up(queue, true);
	if (queue->status)
		*error = queue->error;
	return queue->status;
}
