// SPDX-License-Identifier: GPL-2.0-or-later
// Builds an SQLite database from many rows: they gather in batches, which a second thread inserts.
#pragma once

#include "base/error.h"
#include "output/line.h"
#include "view/table.h"

// Text lies in its batch's `texts`, from the offset `number`.
struct value {
	int64_t number;
	uint32_t length;
	enum value_type type;
};

struct batch {
	VECTOR(struct value) values;
	struct line texts;
};

// Rows on their way into one table. They belong to the database.
struct rows {
	struct batch filling, inserting;
	size_t column_count;
	struct sqlite3_stmt *insert;
};

struct database;

// After a failure, here or later, the other calls do nothing but report it.
struct database *database_create(void);
void database_destroy(struct database *database);

// Returns the first failure so far.
int database_status(const struct database *database, struct error *error);

void database_run(struct database *database, const char *sql);

// A row that a constraint refuses is left out.
struct rows *database_rows(struct database *database, const char *table, size_t column_count);

// Call it between rows, now and then.
void database_insert_if_due(struct database *database);

// Inserts the rest, and returns the file's path, or NULL.
const char *database_finish(struct database *database);

// Room for the values of one more row, which the caller sets.
static inline struct value *rows_add(struct rows *rows)
{
	struct batch *batch = &rows->filling;

	if (unlikely(batch->values.count + rows->column_count > batch->values.capacity)) {
		batch->values.capacity = 2 * (batch->values.count + rows->column_count);
		batch->values.items = xreallocarray(batch->values.items, batch->values.capacity,
						    sizeof(struct value));
	}
	batch->values.count += rows->column_count;
	return batch->values.items + batch->values.count - rows->column_count;
}

static inline struct value value_number_if(bool known, int64_t number)
{
	return (struct value){ number, .type = known ? VALUE_COUNT : VALUE_NULL };
}

// Keeps a copy of the text.
static inline struct value rows_text(struct rows *rows, const char *text, size_t length)
{
	struct value value = { (int64_t)rows->filling.texts.length, length, VALUE_TEXT };

	line_add_bytes(&rows->filling.texts, text, length);
	return value;
}
