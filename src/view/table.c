// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/table.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "base/compare.h"
#include "base/permute.h"

struct cell *table_add_row(struct table *table)
{
	size_t first = table->cells.count;

	vector_grow(&table->cells, first + table->type->column_count);
	return &table->cells.items[first];
}

int table_find_column(const struct table_type *type, const char *name)
{
	size_t length = strlen(name);
	int other_spelling = -1;

	for (size_t i = 0; i < type->column_count; i++) {
		const char *candidate = type->columns[i].name;

		if (!strcmp(candidate, name))
			return i;
		if (!strncmp(candidate, name, length) && !strcmp(candidate + length, "_ns"))
			other_spelling = i;
		// In capitals, it can be nobody's name.
		if (other_spelling < 0 && isupper((unsigned char)*name) &&
		    !strcmp(type->columns[i].heading, name))
			other_spelling = i;
	}
	return other_spelling;
}

void table_withhold(const struct table_type *type, struct cell *row, unsigned knows)
{
	for (size_t i = 0; i < type->column_count; i++)
		if (type->columns[i].needs & ~knows)
			row[i] = (struct cell){ 0 };
}

struct ordering {
	const struct table *table;
	int column;
	int direction;
};

int cell_compare(const struct cell *a, const struct cell *b)
{
	if (a->type == VALUE_NULL || b->type == VALUE_NULL)
		return (a->type == VALUE_NULL) - (b->type == VALUE_NULL);
	if ((a->type == VALUE_TEXT) != (b->type == VALUE_TEXT))
		return a->type == VALUE_TEXT ? 1 : -1;
	if (a->type == VALUE_TEXT)
		return strcmp(a->text, b->text);
	return COMPARE(a->number, b->number);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct ordering *ordering = context;
	const struct cell *a =
		table_row(ordering->table, *(const uint32_t *)left) + ordering->column;
	const struct cell *b =
		table_row(ordering->table, *(const uint32_t *)right) + ordering->column;
	int result = cell_compare(a, b);

	if (a->type != VALUE_NULL && b->type != VALUE_NULL)
		result *= ordering->direction;
	return result ?: COMPARE(a, b);
}

int table_sort_column(const struct table_type *type, const char *order)
{
	return table_find_column(type, order + (*order == '+' || *order == '-'));
}

bool table_sort(struct table *table, const char *order)
{
	struct ordering ordering = { table, table_sort_column(table->type, order) };

	if (ordering.column < 0)
		return false;

	enum value_type type = table->type->columns[ordering.column].type;
	bool is_amount = type == VALUE_COUNT || type == VALUE_DURATION;
	bool descending = *order == '-' || (is_amount && *order != '+');
	size_t count = table_row_count(table);
	AUTO_FREE uint32_t *rows = xcalloc(count, sizeof(*rows));

	ordering.direction = descending ? -1 : 1;
	for (size_t i = 0; i < count; i++)
		rows[i] = i;
	qsort_r(rows, count, sizeof(*rows), compare_rows, &ordering);
	// In place, as a table of many threads is our largest object.
	permute(table->cells.items, count, table->type->column_count * sizeof(struct cell), rows);
	return true;
}

void table_cut(struct table *table, size_t count)
{
	if (table_row_count(table) <= count)
		return;
	table->left_out += table_row_count(table) - count;
	table->cells.count = count * table->type->column_count;
}
