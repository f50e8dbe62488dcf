// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/stacks/digest.h"

#include <stdlib.h>

#include "view/groups.h"

void crowd_add(struct crowd *crowd, const struct books *books, uint32_t row)
{
	if (row == crowd->latest)
		return;
	if (!crowd->count++) {
		crowd->first = row;
		crowd->shared = SIZE_MAX;
	}
	crowd->latest = row;

	const char *first = actor_name(books, crowd->first) ?: "";
	const char *name = actor_name(books, row) ?: "";
	size_t shared = 0;

	while (shared < crowd->shared && first[shared] && first[shared] == name[shared])
		shared++;
	crowd->shared = shared;
	crowd->names_differ |= first[shared] != name[shared];
}

const char *crowd_name(struct report *report, const struct books *books, const struct crowd *crowd)
{
	const char *first = actor_name(books, crowd->first);
	int shared = (int)crowd->shared;

	if (!crowd->names_differ)
		return first;
	while (shared && (first[shared] & 0xc0) == 0x80) // inside a character
		shared--;
	return report_keep(report, "%.*s*", shared, first ?: "");
}

struct sum *digest_add(struct digest *digest, const struct books *books, struct digest_key key,
		       const struct way *way, bool is_estimate)
{
	struct sum *sum;

	HASH_FIND(hh, digest->sums, &key, sizeof(key), sum);
	if (!sum) {
		sum = xcalloc(1, sizeof(*sum));
		sum->key = key;
		sum->first = way;
		HASH_ADD(hh, digest->sums, key, sizeof(key), sum);
	}
	sum->ns += way->ns;
	sum->count += way->count;
	sum->longest = MAX(sum->longest, way->longest);
	if (way_is_estimate(way))
		sum->longest_shared = MAX(sum->longest_shared, way->stake->pool_longest);
	sum->is_estimate |= is_estimate;
	crowd_add(&sum->threads, books, way->key.row);
	return sum;
}

void digest_release(struct digest *digest)
{
	HASH_FREE_ALL(digest->sums);
}
