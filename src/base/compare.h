// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <stdint.h>

// -1, 0 or 1, as qsort() wants it. Join keys with ?:, and swap the two for largest first.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

// The amount less the part, or 0 if that is more.
static inline uint64_t less(uint64_t amount, uint64_t part)
{
	return amount > part ? amount - part : 0;
}
