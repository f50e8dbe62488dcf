// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Puts perf's records in time order; ties keep theirs. perf copies one CPU's buffer after another,
 * so they come in long sorted runs, which are merged. When too many wait, they are merged into one
 * run in a temporary file.
 */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "base/heap.h"

struct item {
	uint64_t time;
	uint16_t size; // of the payload
	uint16_t kind;
	uint32_t cpu;
	int32_t pid, tid;
	uint8_t payload[];
};

#define ITEM_PAYLOAD_LIMIT 1024

typedef void item_consumer(void *context, const struct item *item);

// All of it is private.
struct perf_queue {
	item_consumer *consume;
	void *context;
	size_t budget;

	// The run that grows, and the room for it in its block.
	uint8_t *start, *end, *limit;
	uint64_t last_time;
	struct block *block;

	VECTOR(struct run) runs; // the others, in the order in which they came
	turn_heap heap;
	struct block *free_blocks;
	size_t blocks_in_use;

	int fd;
	uint64_t file_size;
	int status;
	struct error error;
};

// `budget` is the memory, in bytes, that waiting items may take.
struct perf_queue *perf_queue_create(size_t budget, item_consumer *consume, void *context);
void perf_queue_destroy(struct perf_queue *queue);

static inline size_t item_space(size_t payload)
{
	return roundup(sizeof(struct item) + payload, _Alignof(struct item));
}

// For a size that it knows to be small, gcc makes a slow string instruction of memcpy().
static inline void copy_short(uint8_t *to, const uint8_t *from, size_t size)
{
	enum {
		STEP = 16
	};

	if (size == sizeof(uint64_t)) {
		memcpy(to, from, sizeof(uint64_t));
	} else if (size < STEP) {
		memcpy(to, from, size);
	} else {
		for (size_t at = 0; at + STEP < size; at += STEP)
			memcpy(to + at, from + at, STEP);
		memcpy(to + size - STEP, from + size - STEP, STEP);
	}
}

// For the next function alone.
void perf_queue_start_run(struct perf_queue *queue, size_t space);

// Adds an item with this time and payload. The caller fills in the rest at once.
static inline struct item *perf_queue_add(struct perf_queue *queue, uint64_t time,
					  const void *payload, size_t size)
{
	size_t space = item_space(size);

	if (unlikely(space > (size_t)(queue->limit - queue->end) || time < queue->last_time))
		perf_queue_start_run(queue, space);

	struct item *item = (struct item *)queue->end;

	queue->end += space;
	queue->last_time = item->time = time;
	item->size = size;
	copy_short(item->payload, payload, size);
	return item;
}

// Hands on the items up to and including `time`. Fails if the temporary file ever did.
int perf_queue_release(struct perf_queue *queue, uint64_t time, struct error *error);
