// SPDX-License-Identifier: GPL-2.0-or-later
// For merging streams: items[0] is the one whose turn it is. Ties go to the lower index.
#pragma once

#include <stdbool.h>

#include "base/vector.h"

struct turn {
	uint64_t time;
	size_t index;
};

// A zeroed one is empty; free(heap.items) releases it.
typedef VECTOR(struct turn) turn_heap;

static inline bool turn_precedes(struct turn a, struct turn b)
{
	return a.time < b.time || (a.time == b.time && a.index < b.index);
}

static inline void heap_push(turn_heap *heap, struct turn turn)
{
	size_t at = heap->count;

	vector_grow(heap, at + 1);
	for (; at && turn_precedes(turn, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = turn;
}

static inline void heap_replace_first(turn_heap *heap, struct turn turn)
{
	struct turn *items = heap->items;
	size_t at = 0;

	for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
		child += child + 1 < heap->count && turn_precedes(items[child + 1], items[child]);
		if (!turn_precedes(items[child], turn))
			break;
		items[at] = items[child];
	}
	items[at] = turn;
}

// Before this time, the first keeps its turn.
static inline uint64_t heap_second_time(const turn_heap *heap)
{
	uint64_t left = heap->count > 1 ? heap->items[1].time : UINT64_MAX;

	return heap->count > 2 ? MIN(left, heap->items[2].time) : left;
}

static inline void heap_drop_first(turn_heap *heap)
{
	heap->count--;
	heap_replace_first(heap, heap->items[heap->count]);
}
