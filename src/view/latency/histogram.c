// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/latency/histogram.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"

#define FIRST_SAMPLE_ROOM 12 // fills the smallest block that malloc has
#define SAMPLE_LIMIT 384     // the counts of four decades take as much room
#define SPARE_BUCKETS 64     // so that a creeping maximum does not move the counts each time

const uint64_t powers_of_ten[20] = {
	1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
	1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
};

uint64_t bucket_floors[BUCKET_COUNT + 1];
uint16_t first_bucket_of_cell[CELL_COUNT];

static uint64_t work_out_floor(unsigned bucket)
{
	if (bucket < EXACT_BUCKETS)
		return bucket;

	unsigned step = (bucket - EXACT_BUCKETS) % DECADE_BUCKETS;
	uint64_t unit = powers_of_ten[(bucket - EXACT_BUCKETS) / DECADE_BUCKETS];

	if (step < 50)
		return (100 + step * 2) * unit;
	if (step < 125)
		return (200 + (step - 50) * 4) * unit;
	return (500 + (step - 125) * 10) * unit;
}

static __attribute__((constructor)) void fill_tables(void)
{
	unsigned cell = 0;

	for (unsigned bucket = 0; bucket < BUCKET_COUNT; bucket++) {
		bucket_floors[bucket + 1] = work_out_floor(bucket + 1);
		while (cell <= cell_of(bucket_floors[bucket + 1] - 1))
			first_bucket_of_cell[cell++] = bucket;
	}
}

// Frees `old`, and returns a copy with zeroed items before and after.
static void *padded(void *old, size_t item_size, unsigned before, unsigned count, unsigned total)
{
	char *items = xcalloc(total, item_size);

	if (old)
		memcpy(items + before * item_size, old, count * item_size);
	free(old);
	return items;
}

static void widen(struct histogram *histogram, unsigned bucket)
{
	unsigned first = bucket - MIN(bucket, SPARE_BUCKETS);
	unsigned end = MIN(bucket + SPARE_BUCKETS, BUCKET_COUNT), width = histogram->width;

	if (width) {
		first = MIN(first, histogram->first);
		end = MAX(end, histogram->first + width);
	}

	unsigned before = histogram->first - first;

	histogram->counts = padded(histogram->counts, 1, before, width, end - first);
	if (histogram->carries)
		histogram->carries =
			padded(histogram->carries, sizeof(uint64_t), before, width, end - first);
	histogram->first = first;
	histogram->width = end - first;
}

static void count(struct histogram *histogram, unsigned bucket)
{
	if (bucket - histogram->first >= histogram->width)
		widen(histogram, bucket);
	if (++histogram->counts[bucket - histogram->first])
		return;
	if (!histogram->carries)
		histogram->carries = xcalloc(histogram->width, sizeof(uint64_t));
	histogram->carries[bucket - histogram->first] += UINT8_MAX + 1;
}

static void count_samples(struct histogram *histogram)
{
	AUTO_FREE uint16_t *samples = histogram->samples;
	unsigned sample_count = histogram->sample_count;

	*histogram = (struct histogram){ 0 };
	for (unsigned i = 0; i < sample_count; i++)
		count(histogram, samples[i]);
}

void histogram_add_slowly(struct histogram *histogram, unsigned bucket)
{
	if (histogram->sample_count == SAMPLE_LIMIT)
		count_samples(histogram);
	if (histogram->width) {
		count(histogram, bucket);
		return;
	}
	if (histogram->sample_count == histogram->sample_room) {
		histogram->sample_room = histogram->sample_room * 5 / 4 + FIRST_SAMPLE_ROOM;
		histogram->samples = xreallocarray(histogram->samples, histogram->sample_room,
						   sizeof(*histogram->samples));
	}
	histogram->samples[histogram->sample_count++] = bucket;
}

void histogram_release(struct histogram *histogram)
{
	free(histogram->samples);
	free(histogram->carries);
	*histogram = (struct histogram){ 0 };
}

static void add_to_bucket(struct distribution *distribution, unsigned bucket, uint64_t added)
{
	distribution->first = distribution->count ? MIN(distribution->first, bucket) : bucket;
	distribution->end = MAX(distribution->end, bucket + 1);
	distribution->counts[bucket] += added;
	distribution->count += added;
}

void distribution_add(struct distribution *distribution, const struct histogram *histogram)
{
	for (unsigned i = 0; i < histogram->sample_count; i++)
		add_to_bucket(distribution, histogram->samples[i], 1);
	for (unsigned i = 0; i < histogram->width; i++) {
		uint64_t added =
			histogram->counts[i] + (histogram->carries ? histogram->carries[i] : 0);

		if (added)
			add_to_bucket(distribution, histogram->first + i, added);
	}
}

void distribution_clear(struct distribution *distribution)
{
	memset(distribution->counts + distribution->first, 0,
	       (distribution->end - distribution->first) * sizeof(*distribution->counts));
	distribution->count = distribution->first = distribution->end = 0;
}

uint64_t distribution_rank(const struct distribution *distribution, unsigned per_mille)
{
	return (distribution->count * per_mille + 999) / 1000;
}

uint64_t distribution_at(const struct distribution *distribution, uint64_t rank)
{
	unsigned bucket = distribution->first;

	for (uint64_t seen = 0; bucket + 1 < distribution->end; bucket++) {
		seen += distribution->counts[bucket];
		if (seen >= rank)
			break;
	}
	return bucket_floor(bucket);
}

uint64_t distribution_between(const struct distribution *distribution, uint64_t from, uint64_t to)
{
	unsigned end = MIN(bucket_of(to), distribution->end);
	uint64_t sum = 0;

	for (unsigned bucket = bucket_of(from); bucket < end; bucket++)
		sum += distribution->counts[bucket];
	return sum;
}
