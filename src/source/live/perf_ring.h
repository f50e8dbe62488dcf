// SPDX-License-Identifier: GPL-2.0-or-later
// Opens perf's events, and reads the ring into which one writes its records.
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

// Positions count bytes, and never wrap. A zeroed one is not mapped.
struct perf_ring {
	uint64_t head, tail; // the records between them are ours to read
	uint64_t released;   // the tail, as the kernel knows it

	// Private.
	struct perf_event_mmap_page *page;
	const uint8_t *data;
	size_t size;
};

// Returns a descriptor, or a negative errno. A `tid` of -1 stands for all threads.
int perf_open(struct perf_event_attr attributes, pid_t tid, unsigned cpu);

// For an event that counts nothing, and only tells what threads do. Each record ends in its time.
int perf_open_listener(struct perf_event_attr attributes, pid_t tid, unsigned cpu);

// `size` is a power of two, and at least a page.
int perf_ring_map(struct perf_ring *ring, int fd, size_t size);
void perf_ring_unmap(struct perf_ring *ring);

static inline bool perf_ring_is_mapped(const struct perf_ring *ring)
{
	return ring->page;
}

static inline void perf_ring_look(struct perf_ring *ring)
{
	ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

// Copies 8 bytes of the next record. Records are made of such words, and none of those wraps.
static inline void perf_ring_copy_word(const struct perf_ring *ring, size_t offset, void *to)
{
	memcpy(to, ring->data + ((ring->tail + offset) & (ring->size - 1)), sizeof(uint64_t));
}

static inline struct perf_event_header perf_ring_header(const struct perf_ring *ring)
{
	struct perf_event_header header;

	perf_ring_copy_word(ring, 0, &header);
	return header;
}

// Of a listener's next record. UINT64_MAX if there is none.
static inline uint64_t perf_ring_next_time(const struct perf_ring *ring)
{
	uint64_t time = UINT64_MAX;

	if (ring->tail != ring->head)
		perf_ring_copy_word(ring, perf_ring_header(ring).size - sizeof(time), &time);
	return time;
}

// Lets the kernel write over all that is before the tail.
static inline void perf_ring_give_back(struct perf_ring *ring)
{
	ring->released = ring->tail;
	__atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
}
