// SPDX-License-Identifier: GPL-2.0-or-later
// Tables of typed cells. A view declares its columns once; help, docs and every output follow.
#pragma once

#include <stdbool.h>

#include "base/vector.h"

#define COLUMN_LIMIT 48 // in one table

enum value_type {
	VALUE_NULL, // not known, or not applicable
	VALUE_TEXT,
	VALUE_BOOLEAN,
	VALUE_ID, // a number that names something, such as a tid
	VALUE_COUNT,
	VALUE_DURATION, // nanoseconds
	VALUE_TIME,     // nanoseconds on the trace's clock
	VALUE_MIXED,    // a column whose cells each have their own type
};

// A zeroed cell is null. Text may hold any bytes, and is borrowed: from the source's strings,
// from report_keep(), or from the view's state.
struct cell {
	enum value_type type;
	union {
		int64_t number;
		const char *text;
	};
};

// For a numeric column of any type.
static inline struct cell cell_number(int64_t number)
{
	return (struct cell){ .type = VALUE_COUNT, .number = number };
}

static inline struct cell cell_number_if(bool known, int64_t number)
{
	return known ? cell_number(number) : (struct cell){ 0 };
}

// How often a second, to the nearest whole number. Null for no time.
static inline struct cell cell_rate(uint64_t count, uint64_t ns)
{
	if (!ns)
		return (struct cell){ 0 };

	unsigned __int128 rate = ((unsigned __int128)count * NS_PER_S + ns / 2) / ns;

	return cell_number(MIN(rate, INT64_MAX));
}

// Null for NULL.
static inline struct cell cell_text(const char *text)
{
	return (struct cell){ .type = text ? VALUE_TEXT : VALUE_NULL, .text = text };
}

// Numbers come first, then text, then nulls.
int cell_compare(const struct cell *a, const struct cell *b);

// How a column looks as a part of its row's bar.
enum tone {
	TONE_NONE, // it is no part of the bar
	TONE_RUNNING,
	TONE_INTERRUPT,
	TONE_WAITING,
	TONE_BLOCKED,
	TONE_IDLE,
	TONE_UNKNOWN,
	TONE_COUNT,
};

// How text shows a column unless --columns chooses. It always hides one that is null in every row.
enum column_flags {
	BELOW = BIT(12), // a chain, "a < b", on a line under its row; on two if WRAPPED
	SHOWN = BIT(0),
	SHOWN_UNLESS_ZERO = BIT(1), // if some row has more than 0
	SHOWN_IF_ROOM = BIT(2),     // the first to go on a narrow screen
	SHOWN_AS_STAND_IN = BIT(3), // if the column before it is not shown
	AS_SHARE = BIT(4),          // in percent of the table's `whole`
	WRAPPED = BIT(5),           // a last column of prose, which goes on in the next line
	PAIRED = BIT(6),            // without room for the next column, it goes too
	SHOWN_FOR_NEXT = BIT(7),    // if the next column has a value to set it against
};

struct column {
	const char *name;    // public: in JSON, CSV, --columns and --sort
	const char *heading; // in text
	enum value_type type;
	const char *help; // a phrase, without a capital or a full stop
	unsigned flags;
	unsigned needs; // the source_knowledge bits without which its cells are made null
	enum tone tone;
	uint8_t width; // in a streamed table, the room that text gives it
};

static inline enum value_type cell_type(const struct cell *cell, const struct column *column)
{
	return cell->type == VALUE_NULL || column->type == VALUE_MIXED ? cell->type : column->type;
}

enum table_style {
	TABLE_GRID,
	TABLE_HISTOGRAM, // a grid whose rows only make sense together: never sorted or cut
	TABLE_FINDINGS,  // sentences: see report_add_finding()
};

struct table_type {
	const char *name;  // its key in JSON, unless it is the main table, whose key is "rows"
	const char *title; // above it in text, or NULL
	const char *noun;  // what its rows are, in the plural
	const struct column *columns;
	size_t column_count;
	enum table_style style;
	// Names the column that shares and bars are parts of. Without one, bars are scaled to the
	// longest.
	const char *whole;
	const char *estimate; // names the column that gives total_ns and count a ~ in text
	const char *sort;     // as --sort takes it; NULL keeps the order in which rows were added
	size_t text_rows;     // how many text shows without --top; 0 for all
	bool is_sum;          // its rows add up to its last, so --top cuts none
};

struct table {
	const struct table_type *type;
	VECTOR(struct cell) cells; // row by row
	size_t text_rows;          // starts as the type's
	bool hidden;               // text shows it only if --columns chooses it
	uint64_t left_out;         // rows that were cut off, or that the view did not add
};

static inline size_t table_row_count(const struct table *table)
{
	return table->cells.count / table->type->column_count;
}

static inline struct cell *table_row(const struct table *table, size_t row)
{
	return &table->cells.items[row * table->type->column_count];
}

// A row of null cells, by column, to fill before the next is added.
struct cell *table_add_row(struct table *table);

// The column's index, or -1. A name may leave out its final "_ns", or be a heading in capitals.
int table_find_column(const struct table_type *type, const char *name);

// Makes null the cells of a row whose columns need more than the source `knows`.
void table_withhold(const struct table_type *type, struct cell *row, unsigned knows);

/*
 * `order` is a column's name, after + for smallest first or - for largest first. Without either,
 * counts and durations go largest first and the rest smallest first. Nulls go last, and ties keep
 * their order. Returns false if there is no such column.
 */
bool table_sort(struct table *table, const char *order);

// The index of the column that such an order names, or -1.
int table_sort_column(const struct table_type *type, const char *order);

// Leaves out all rows but the first `count`.
void table_cut(struct table *table, size_t count);
