// SPDX-License-Identifier: GPL-2.0-or-later
// Names by address.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"

#define NAME_LIMIT 1024

struct symbol {
	uint64_t address, size;
	const char *name; // borrowed
	char *demangled;  // made when first asked for
	uint64_t rank;    // among several at one address, the highest names it
};

// A zeroed one is empty.
struct symbol_table {
	VECTOR(struct symbol) symbols;
	size_t sorted_count;
};

struct extent {
	uint64_t first, last;
};

// Demangled; NULL if no symbol covers the address. The answer is the same throughout `extent`.
const char *symbol_table_find(struct symbol_table *table, uint64_t address, struct extent *extent);

// By address. symbol_table_find() sees to this itself.
void symbol_table_sort(struct symbol_table *table);

void symbol_table_release(struct symbol_table *table);
