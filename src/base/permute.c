// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/permute.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"

void permute(void *items, size_t count, size_t size, uint32_t *order)
{
	AUTO_FREE void *spare = xcalloc(1, size);
	char *bytes = items;

	for (size_t start = 0; start < count; start++) {
		if (order[start] == start)
			continue;
		memcpy(spare, bytes + start * size, size);
		for (size_t place = start, from; (from = order[place]) != place; place = from) {
			memcpy(bytes + place * size, from == start ? spare : bytes + from * size,
			       size);
			order[place] = place;
		}
	}
}
