// SPDX-License-Identifier: GPL-2.0-or-later
// Durations counted in buckets that are at most 2% wide. Every 1, 2 and 5 of a decade is an edge.
#pragma once

#include <stddef.h>

#include "base/macros.h"

#define EXACT_BUCKETS 100 // shorter durations have one each
#define DECADE_BUCKETS 175
#define BUCKET_COUNT (EXACT_BUCKETS + 17 * DECADE_BUCKETS) // up to 10^19, beyond TIME_LIMIT

extern const uint64_t powers_of_ten[20];

// Its first 8 bits put a duration in a cell, which is too narrow to hold two edges.
#define CELL_BITS 7
#define CELL_COUNT ((65 - CELL_BITS) << CELL_BITS)

extern uint64_t bucket_floors[BUCKET_COUNT + 1];
extern uint16_t first_bucket_of_cell[CELL_COUNT];

static inline unsigned cell_of(uint64_t ns)
{
	unsigned dropped_bits = (63 ^ __builtin_clzll(ns | BIT(CELL_BITS))) - CELL_BITS;

	return (dropped_bits << CELL_BITS) + (ns >> dropped_bits);
}

// For a duration up to TIME_LIMIT.
static inline unsigned bucket_of(uint64_t ns)
{
	size_t bucket = first_bucket_of_cell[cell_of(ns)];

	return bucket + (ns >= bucket_floors[bucket + 1]);
}

// The shortest duration in the bucket.
static inline uint64_t bucket_floor(unsigned bucket)
{
	return bucket_floors[bucket];
}

/*
 * The compact form, of which each thread has one. Most threads wait only a few times, so it starts
 * as a list of bucket numbers, and turns into counts once those take less room. A zeroed one is
 * empty.
 */
struct histogram {
	union {
		uint16_t *samples; // while `width` is 0
		uint8_t *counts;   // of `width` buckets, from `first`
	};
	uint64_t *carries; // likewise: what did not fit in those bytes. NULL until there is any.
	uint16_t sample_count, sample_room;
	uint16_t first, width;
};

void histogram_add_slowly(struct histogram *histogram, unsigned bucket);

static inline void histogram_count(struct histogram *histogram, unsigned bucket)
{
	unsigned place = bucket - histogram->first;

	if (likely(place < histogram->width && histogram->counts[place] < UINT8_MAX))
		histogram->counts[place]++;
	else
		histogram_add_slowly(histogram, bucket);
}

static inline void histogram_add(struct histogram *histogram, uint64_t ns)
{
	histogram_count(histogram, bucket_of(ns));
}

void histogram_release(struct histogram *histogram);

// The form for reading: the sum of any number of histograms. A zeroed one is empty.
struct distribution {
	uint64_t count;
	unsigned first, end; // all other buckets are empty
	uint64_t counts[BUCKET_COUNT];
};

void distribution_add(struct distribution *distribution, const struct histogram *histogram);
void distribution_clear(struct distribution *distribution);

// The rank, from 1 for the shortest, that `per_mille` thousandths of the durations do not exceed.
uint64_t distribution_rank(const struct distribution *distribution, unsigned per_mille);

// The duration of that rank, rounded down by less than 2%.
uint64_t distribution_at(const struct distribution *distribution, uint64_t rank);

// How many durations are at least `from` and below `to`. Both must be edges of buckets.
uint64_t distribution_between(const struct distribution *distribution, uint64_t from, uint64_t to);
