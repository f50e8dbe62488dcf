// SPDX-License-Identifier: GPL-2.0-or-later
// SQLite reads each batch as the virtual table `batch`, which costs less than binding its values.
#include "output/export/sqlite/database.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sqlite3.h>

#include "base/cleanup.h"
#include "base/library.h"
#include "source/scratch.h"

#define BATCH_VALUES 65536 // of all tables together

struct database {
	struct scratch_folder folder;
	char *path;
	VECTOR(struct rows *) tables;
	int status;
	struct error error;

	// While there is an inserter, these and each table's `inserting` are its own.
	sqlite3 *handle;
	const struct rows *current;
	int insert_result;

	pthread_t inserter;
	bool has_inserter;
};

struct batch_table {
	sqlite3_vtab base;
	const struct database *database;
};

struct batch_cursor {
	sqlite3_vtab_cursor base;
	const struct rows *rows;
	const struct value *row;
};

static void add_column_names(struct line *sql, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		line_add(sql, i ? ", c" : "c");
		line_add_number(sql, (int64_t)i);
	}
}

static int batch_connect(sqlite3 *handle, void *database, UNUSED int count,
			 UNUSED const char *const *words, sqlite3_vtab **connected,
			 UNUSED char **message)
{
	CLEANUP(line_release) struct line sql = { 0 };

	line_add(&sql, "CREATE TABLE batch (");
	add_column_names(&sql, COLUMN_LIMIT);
	line_add(&sql, ")");

	int result = sqlite3_declare_vtab(handle, line_text(&sql));

	if (result != SQLITE_OK)
		return result;

	struct batch_table *table = xcalloc(1, sizeof(*table));

	table->database = database;
	*connected = &table->base;
	return SQLITE_OK;
}

static int batch_disconnect(sqlite3_vtab *table)
{
	free(table);
	return SQLITE_OK;
}

static int batch_plan(UNUSED sqlite3_vtab *table, UNUSED sqlite3_index_info *plan)
{
	return SQLITE_OK;
}

static int batch_open(sqlite3_vtab *table, sqlite3_vtab_cursor **opened)
{
	struct batch_cursor *cursor = xcalloc(1, sizeof(*cursor));

	cursor->rows = ((struct batch_table *)table)->database->current;
	*opened = &cursor->base;
	return SQLITE_OK;
}

static int batch_close(sqlite3_vtab_cursor *cursor)
{
	free(cursor);
	return SQLITE_OK;
}

static int batch_rewind(sqlite3_vtab_cursor *base, UNUSED int plan, UNUSED const char *plan_text,
			UNUSED int count, UNUSED sqlite3_value **arguments)
{
	struct batch_cursor *cursor = (struct batch_cursor *)base;

	cursor->row = cursor->rows->inserting.values.items;
	return SQLITE_OK;
}

static int batch_next(sqlite3_vtab_cursor *base)
{
	struct batch_cursor *cursor = (struct batch_cursor *)base;

	cursor->row += cursor->rows->column_count;
	return SQLITE_OK;
}

static int batch_is_over(sqlite3_vtab_cursor *base)
{
	const struct batch_cursor *cursor = (struct batch_cursor *)base;
	const struct batch *batch = &cursor->rows->inserting;

	return cursor->row == batch->values.items + batch->values.count;
}

static int batch_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
	const struct batch_cursor *cursor = (struct batch_cursor *)base;
	const struct value *value = &cursor->row[column];

	if (value->type == VALUE_TEXT)
		sqlite3_result_text(result, cursor->rows->inserting.texts.bytes + value->number,
				    (int)value->length, SQLITE_STATIC);
	else if (value->type != VALUE_NULL)
		sqlite3_result_int64(result, value->number);
	return SQLITE_OK;
}

// Without xCreate, it exists under the module's name and leaves no trace in the file.
static const sqlite3_module batch_module = {
	.xConnect = batch_connect,
	.xBestIndex = batch_plan,
	.xDisconnect = batch_disconnect,
	.xOpen = batch_open,
	.xClose = batch_close,
	.xFilter = batch_rewind,
	.xNext = batch_next,
	.xEof = batch_is_over,
	.xColumn = batch_column,
};

static bool succeeded(struct database *database, int result)
{
	if (result != SQLITE_OK && !database->status)
		database->status =
			fail(&database->error, EIO, "cannot build the database in %s: %s",
			     database->folder.path, sqlite3_errmsg(database->handle));
	return !database->status;
}

static void *insert_batches(void *context)
{
	struct database *database = context;

	vector_each (table, &database->tables) {
		const struct rows *rows = database->current = *table;

		if (!rows->inserting.values.count || database->insert_result != SQLITE_OK)
			continue;
		sqlite3_step(rows->insert);
		database->insert_result = sqlite3_reset(rows->insert);
	}
	return NULL;
}

// Says whether all is well so far.
static bool await_inserter(struct database *database)
{
	if (database->has_inserter)
		pthread_join(database->inserter, NULL);
	database->has_inserter = false;
	return succeeded(database, database->insert_result);
}

static bool swap_batches(struct database *database)
{
	await_inserter(database);
	vector_each (table, &database->tables) {
		struct rows *rows = *table;
		struct batch used = rows->inserting;

		used.values.count = used.texts.length = 0;
		rows->inserting = rows->filling;
		rows->filling = used;
	}
	return !database->status;
}

void database_insert_if_due(struct database *database)
{
	size_t count = 0;
	sigset_t all, before;

	vector_each (table, &database->tables)
		count += (*table)->filling.values.count;
	if (count < BATCH_VALUES || !swap_batches(database))
		return;
	// Signals are for the thread that reads.
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	database->has_inserter =
		!pthread_create(&database->inserter, NULL, insert_batches, database);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!database->has_inserter)
		insert_batches(database);
}

void database_run(struct database *database, const char *sql)
{
	if (await_inserter(database))
		succeeded(database, sqlite3_exec(database->handle, sql, NULL, NULL, NULL));
}

struct rows *database_rows(struct database *database, const char *table, size_t column_count)
{
	CLEANUP(line_release) struct line sql = { 0 };
	struct rows *rows = xcalloc(1, sizeof(*rows));

	rows->column_count = column_count;
	line_add(&sql, "INSERT OR IGNORE INTO \"");
	line_add(&sql, table);
	line_add(&sql, "\" SELECT ");
	add_column_names(&sql, column_count);
	line_add(&sql, " FROM batch");
	if (await_inserter(database))
		succeeded(database, sqlite3_prepare_v2(database->handle, line_text(&sql), -1,
						       &rows->insert, NULL));
	return *vector_add(&database->tables) = rows;
}

// SQLite needs a path, and the export may be going down a pipe.
struct database *database_create(void)
{
	struct database *database = xcalloc(1, sizeof(*database));

	database->status = library_load("libsqlite3", &database->error)
				   ?: scratch_folder_create(&database->folder, &database->error);
	if (database->status)
		return database;
	database->path = xasprintf("%s/export.db", database->folder.path);
	if (succeeded(database, sqlite3_open_v2(database->path, &database->handle,
						SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE |
							SQLITE_OPEN_NOMUTEX,
						NULL)))
		succeeded(database, sqlite3_create_module(database->handle, "batch", &batch_module,
							  database));
	// Each page is a system call, and each table takes at least one.
	database_run(database, "PRAGMA page_size = 8192; PRAGMA journal_mode = OFF;"
			       "PRAGMA synchronous = OFF; BEGIN");
	return database;
}

int database_status(const struct database *database, struct error *error)
{
	if (database->status)
		*error = database->error;
	return database->status;
}

const char *database_finish(struct database *database)
{
	if (swap_batches(database))
		insert_batches(database);
	database_run(database, "COMMIT");
	return database->status ? NULL : database->path;
}

static void batch_release(struct batch *batch)
{
	free(batch->values.items);
	line_release(&batch->texts);
}

void database_destroy(struct database *database)
{
	await_inserter(database);
	vector_each (table, &database->tables) {
		if ((*table)->insert)
			sqlite3_finalize((*table)->insert);
		batch_release(&(*table)->filling);
		batch_release(&(*table)->inserting);
		free(*table);
	}
	if (database->handle)
		sqlite3_close(database->handle);
	scratch_folder_remove(&database->folder);
	free(database->tables.items);
	free(database->path);
	free(database);
}
