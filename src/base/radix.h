// SPDX-License-Identifier: GPL-2.0-or-later
// Sorting in linear time, for arrays so large that qsort() spends its time waiting for memory.
#pragma once

#include <stddef.h>
#include <stdint.h>

// By rising key. Items with the same key keep their order. There must be fewer than 2^32.
void radix_sort(void *items, size_t count, size_t size, uint64_t (*key_of)(const void *item));
