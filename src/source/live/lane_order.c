// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/lane_order.h"

#include <string.h>

#include "base/macros.h"

#define DIGIT_BITS 11
#define LOPSIDED 16

static const struct lane_turn *merge_two(struct lane_turn *turns, size_t split, size_t count)
{
	struct lane_turn *to = turns + count;
	size_t left = 0, right = split;

	while (left < split && right < count)
		*to++ = turns[right].time < turns[left].time ? turns[right++] : turns[left++];
	to = mempcpy(to, turns + left, (split - left) * sizeof(*to));
	memcpy(to, turns + right, (count - right) * sizeof(*to));
	return turns + count;
}

// A radix sort: it takes no longer for many lanes than for few, and has no branch to mispredict.
static const struct lane_turn *sort_by_digits(struct lane_turn *from, size_t count, uint32_t span)
{
	struct lane_turn *to = from + count;
	unsigned bits = 32 - __builtin_clz(span | 1);
	unsigned digit_bits = howmany(bits, howmany(bits, DIGIT_BITS));
	uint32_t mask = BIT(digit_bits) - 1, places[BIT(DIGIT_BITS)];

	for (unsigned shift = 0; shift < bits; shift += digit_bits) {
		memset(places, 0, sizeof(*places) << digit_bits);
		for (size_t i = 0; i < count; i++)
			places[from[i].time >> shift & mask]++;
		for (uint32_t digit = 0, sum = 0; digit <= mask; digit++) {
			uint32_t here = places[digit];

			places[digit] = sum;
			sum += here;
		}
		for (size_t i = 0; i < count; i++)
			to[places[from[i].time >> shift & mask]++] = from[i];

		struct lane_turn *sorted = to;

		to = from;
		from = sorted;
	}
	return from;
}

const struct lane_turn *lane_turns_sort(struct lane_turn *turns, size_t count, uint32_t span)
{
	size_t split = 0;

	if (!count || turns[0].lane == turns[count - 1].lane)
		return turns;
	while (turns[split].lane == turns[0].lane)
		split++;
	// Where one CPU does nearly all, the branch of a plain merge is predicted.
	if (turns[split].lane == turns[count - 1].lane &&
	    MIN(split, count - split) < count / LOPSIDED)
		return merge_two(turns, split, count);
	return sort_by_digits(turns, count, span);
}
