// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/radix.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/permute.h"

#define DIGIT_BITS 8
#define DIGIT_VALUES BIT(DIGIT_BITS)

struct entry {
	uint64_t key;
	uint32_t index;
} __attribute__((packed));

static void sort_by_digit(const struct entry *from, struct entry *to, size_t count, unsigned shift)
{
	size_t next[DIGIT_VALUES + 1] = { 0 };

	for (size_t i = 0; i < count; i++)
		next[(from[i].key >> shift) % DIGIT_VALUES + 1]++;
	for (unsigned digit = 1; digit < DIGIT_VALUES; digit++)
		next[digit] += next[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[next[(from[i].key >> shift) % DIGIT_VALUES]++] = from[i];
}

void radix_sort(void *items, size_t count, size_t size, uint64_t (*key_of)(const void *item))
{
	AUTO_FREE struct entry *sorted = xcalloc(count, sizeof(*sorted));
	AUTO_FREE struct entry *spare = xcalloc(count, sizeof(*spare));
	uint64_t differing = 0;

	for (size_t i = 0; i < count; i++) {
		sorted[i] = (struct entry){ key_of((char *)items + i * size), i };
		differing |= sorted[i].key ^ sorted[0].key;
	}
	for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
		struct entry *unsorted = sorted;

		if (!((differing >> shift) % DIGIT_VALUES))
			continue;
		sort_by_digit(unsorted, spare, count, shift);
		sorted = spare;
		spare = unsorted;
	}
	free(TAKE(spare));

	AUTO_FREE uint32_t *order = xcalloc(count, sizeof(*order));

	for (size_t i = 0; i < count; i++)
		order[i] = sorted[i].index;
	permute(items, count, size, order);
}
