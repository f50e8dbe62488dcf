// SPDX-License-Identifier: GPL-2.0-or-later
// Each view's tables, and the spans, as an SQLite database.
#include "config.h"
#include "output/export/export.h"

#if HAVE_SQLITE

#include <fcntl.h>

#include "base/cleanup.h"
#include "output/export/sqlite/database.h"
#include "output/harmless.h"
#include "view/groups.h"
#include "view/names.h"

#define COPY_SIZE (1 << 18)
#define SPAN_COLUMNS 7
#define ACTOR_COLUMNS 5

// Names come last, when we know whom we may name. The view joins them in.
static const char schema[] =
	"CREATE TABLE warnings (text TEXT UNIQUE);"
	"CREATE TABLE actors (id INTEGER PRIMARY KEY, kind TEXT, tid INTEGER, pid INTEGER, name TEXT);"
	"CREATE TABLE raw_spans (from_ns INTEGER, to_ns INTEGER, state TEXT, cpu INTEGER,"
	" thread INTEGER REFERENCES actors, cause INTEGER REFERENCES actors, amount_ns INTEGER);"
	"CREATE VIEW spans AS SELECT from_ns, to_ns, coalesce(amount_ns, to_ns - from_ns) AS length_ns,"
	" state, cpu, thread, t.tid, t.pid, t.name, c.kind AS cause_kind, c.tid AS cause_tid, c.name AS cause"
	" FROM raw_spans LEFT JOIN actors t ON t.id = thread LEFT JOIN actors c ON c.id = raw_spans.cause;";

struct tables {
	struct database *database;
	struct rows *spans, *streamed, *warnings;
	VECTOR(uint8_t) interrupts_seen; // by string id: a bit for each kind of actor
};

static void *sqlite_create(struct export *export)
{
	struct tables *tables = xcalloc(1, sizeof(*tables));

	tables->database = database_create();
	database_run(tables->database, schema);
	tables->spans = database_rows(tables->database, "raw_spans", SPAN_COLUMNS);
	tables->warnings = database_rows(tables->database, "warnings", 1);
	export->status = database_status(tables->database, &export->error);
	return tables;
}

static struct value value_of_text(struct rows *rows, const char *text)
{
	size_t plain = 0;

	while (text[plain] >= ' ' && text[plain] <= '~')
		plain++;
	if (likely(!text[plain]))
		return rows_text(rows, text, plain);

	AUTO_FREE char *printable = harmless(text, ONLY_PRINTABLE);

	return rows_text(rows, printable, strlen(printable));
}

static void add_row(struct rows *rows, const struct cell *cells)
{
	struct value *row = rows_add(rows);

	for (size_t i = 0; i < rows->column_count; i++)
		row[i] = cells[i].type == VALUE_TEXT
				 ? value_of_text(rows, cells[i].text)
				 : value_number_if(cells[i].type != VALUE_NULL, cells[i].number);
}

// Only our own names go into the SQL.
static struct rows *create_table(struct database *database, const char *name,
				 const struct table_type *type)
{
	CLEANUP(line_release) struct line sql = { 0 };

	line_add(&sql, "CREATE TABLE IF NOT EXISTS \"");
	line_add(&sql, name);
	for (size_t i = 0; i < type->column_count; i++) {
		const struct column *column = &type->columns[i];

		line_add(&sql, i ? ", \"" : "\" (\"");
		line_add(&sql, column->name);
		line_add(&sql, "\"");
		if (column->type != VALUE_MIXED)
			line_add(&sql, column->type == VALUE_TEXT ? " TEXT" : " INTEGER");
	}
	line_add(&sql, ")");
	database_run(database, line_text(&sql));
	return database_rows(database, name, type->column_count);
}

static void add_span(struct tables *tables, const struct span *span)
{
	unsigned kind = span->kind == SPAN_CPU_UNKNOWN ? SPAN_UNKNOWN : span->kind;
	const char *state = kind == SPAN_IDLE ? "idle" : part_name(kind);
	bool is_amount = span->flags & SPAN_AMOUNT;
	struct value *value = rows_add(tables->spans);

	*value++ = value_number_if(!is_amount, (int64_t)span->from);
	*value++ = value_number_if(!is_amount, (int64_t)span->to);
	*value++ = rows_text(tables->spans, state, strlen(state));
	*value++ = value_number_if(span->cpu != CPU_UNKNOWN, span->cpu);
	*value++ = value_number_if(span->row >= ROW_FIRST, span->row);
	*value++ = value_number_if(span->cause != ROW_NOBODY, span->cause);
	*value = value_number_if(is_amount, (int64_t)(span->to - span->from));
	if (!actor_is_row(span->cause)) {
		vector_grow(&tables->interrupts_seen, (span->cause & ACTOR_ID_MASK) + 1);
		tables->interrupts_seen.items[span->cause & ACTOR_ID_MASK] |=
			span->cause / ACTOR_HARDIRQ;
	}
}

static void sqlite_fold(struct export *export, const struct books *books, const struct span *spans,
			size_t count)
{
	struct tables *tables = export->state;
	struct selection *selection = export->request->selection;

	for (const struct span *span = spans; span < spans + count; span++) {
		bool of_cpu =
			BIT(span->kind) & SPANS_OF_CPUS && selection_has_cpu(selection, span->cpu);

		if (span->to > span->from &&
		    (of_cpu || (span->kind < THREAD_PART_COUNT &&
				selection_has_thread(selection, books, span->row))))
			add_span(tables, span);
	}
	database_insert_if_due(tables->database);
	export->status = database_status(tables->database, &export->error);
}

static void sqlite_take_row(struct export *export, const struct view *view, const struct cell *row)
{
	struct tables *tables = export->state;

	if (unlikely(!tables->streamed))
		tables->streamed = create_table(tables->database, view->name, view->tables[0]);
	add_row(tables->streamed, row);
}

static void sqlite_take_report(struct export *export, struct report *report)
{
	struct tables *tables = export->state;

	vector_each (warning, &report->warnings)
		add_row(tables->warnings, (struct cell[]){ cell_text(*warning) });
	for (const struct table *table = report->tables;
	     table < report->tables + report->table_count; table++) {
		AUTO_FREE char *name = table == report->tables ? xstrdup(report->view)
							       : xasprintf("%s_%s", report->view,
									   table->type->name);
		struct rows *rows = create_table(tables->database, name, table->type);

		for (size_t row = 0; row < table_row_count(table); row++) {
			add_row(rows, table_row(table, row));
			database_insert_if_due(tables->database);
		}
	}
}

static void add_actor(struct rows *actors, const struct books *books, uint32_t actor)
{
	const struct cell row[ACTOR_COLUMNS] = {
		cell_number(actor),
		cell_text(actor_kind(actor)),
		cell_tid(actor_tid(books, actor)),
		cell_tid(actor_is_row(actor) ? books->threads.items[actor].pid : TID_UNKNOWN),
		cell_text(actor_name(books, actor)),
	};

	add_row(actors, row);
}

static void copy_out(struct export *export, const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size;

	while (!export->status &&
	       (size = read(fd, line_reserve(&export->out, COPY_SIZE), COPY_SIZE))) {
		if (size < 0)
			export->status = fail_errno(&export->error, "cannot read %s", path);
		export->out.length += MAX(size, 0);
		export_flush(export, true);
	}
}

static void sqlite_finish(struct export *export, const struct books *books)
{
	const struct tables *tables = export->state;
	struct rows *actors = database_rows(tables->database, "actors", ACTOR_COLUMNS);

	for (uint32_t row = ROW_IDLE; row < books->threads.count; row++)
		add_actor(actors, books, row);
	for (uint32_t name = 0; name < tables->interrupts_seen.count; name++)
		for (uint32_t kind = 1; kind <= 2; kind++)
			if (tables->interrupts_seen.items[name] & kind)
				add_actor(actors, books, kind * ACTOR_HARDIRQ | name);

	const char *path = database_finish(tables->database);

	export->status = database_status(tables->database, &export->error);
	if (path)
		copy_out(export, path);
}

static void sqlite_destroy(void *state)
{
	struct tables *tables = state;

	database_destroy(tables->database);
	free(tables->interrupts_seen.items);
	free(tables);
}

static bool has_one_source(const struct view *view)
{
	return !(view->options & TAKES_BASELINE);
}

const struct exporter sqlite_exporter = {
	.name = "sqlite",
	.wants = has_one_source,
	.span_kinds = SPANS_OF_THREADS | SPANS_OF_CPUS,
	.create = sqlite_create,
	.fold = sqlite_fold,
	.take_row = sqlite_take_row,
	.take_report = sqlite_take_report,
	.finish = sqlite_finish,
	.destroy = sqlite_destroy,
};

#else

const struct exporter sqlite_exporter = { .name = "sqlite", .lacking = "libsqlite3" };

#endif
