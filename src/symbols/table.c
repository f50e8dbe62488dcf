// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/table.h"

#include <setjmp.h>
#include <stdlib.h>

// demangle.h would bring in libiberty.h, whose allocators have the names of ours.
#define LIBIBERTY_H
#include <libiberty/ansidecl.h>
#include <libiberty/demangle.h>

struct demangling {
	char text[NAME_LIMIT + 1];
	size_t length;
	jmp_buf full;
};

static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return (a->rank > b->rank) - (a->rank < b->rank);
}

// A short name can stand for gigabytes of text, so we leave once we have enough.
static void take_piece(const char *piece, size_t length, void *context)
{
	struct demangling *demangling = context;
	size_t kept = MIN(length, NAME_LIMIT - demangling->length);

	memcpy(demangling->text + demangling->length, piece, kept);
	demangling->length += kept;
	if (kept < length)
		longjmp(demangling->full, 1);
}

// Rust goes first: its older names are valid C++ too.
static bool expand(const char *name, struct demangling *demangling)
{
	if (setjmp(demangling->full))
		return true;
	if (rust_demangle_callback(name, 0, take_piece, demangling))
		return true;
	demangling->length = 0;
	return cplus_demangle_v3_callback(name, 0, take_piece, demangling);
}

static const char *demangle(struct symbol *symbol)
{
	if (symbol->demangled)
		return symbol->demangled;

	// A version follows an @ in a debug file's table.
	char *name = xasprintf("%.*s", (int)strcspn(symbol->name, "@"), symbol->name);
	struct demangling demangling = { 0 };

	if (name[0] != '_' || !expand(name, &demangling))
		return symbol->demangled = name;
	free(name);
	return symbol->demangled = xasprintf("%.*s", (int)demangling.length, demangling.text);
}

void symbol_table_sort(struct symbol_table *table)
{
	if (table->sorted_count != table->symbols.count)
		qsort(table->symbols.items, table->symbols.count, sizeof(struct symbol),
		      compare_symbols);
	table->sorted_count = table->symbols.count;
}

const char *symbol_table_find(struct symbol_table *table, uint64_t address, struct extent *extent)
{
	struct symbol *symbols = table->symbols.items;
	size_t low = 0, high = table->symbols.count;

	symbol_table_sort(table);
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	*extent = (struct extent){ 0, low < table->symbols.count ? symbols[low].address - 1
								 : UINT64_MAX };
	if (!low)
		return NULL;

	struct symbol *symbol = &symbols[low - 1];

	if (address - symbol->address >= symbol->size) {
		extent->first = symbol->address + symbol->size;
		return NULL;
	}
	extent->first = symbol->address;
	extent->last = symbol->address + MIN(extent->last - symbol->address, symbol->size - 1);
	return demangle(symbol);
}

void symbol_table_release(struct symbol_table *table)
{
	vector_each (symbol, &table->symbols)
		free(symbol->demangled);
	free(table->symbols.items);
	*table = (struct symbol_table){ 0 };
}
