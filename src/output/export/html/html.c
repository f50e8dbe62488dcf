// SPDX-License-Identifier: GPL-2.0-or-later
// One page that holds its data, style and script, and needs no network. The script draws it all.
#include <stdlib.h>

#include "output/export/export.h"
#include "output/export/folded.h"
#include "output/export/html/lanes.h"

#define ROW_LIMIT 500
#define FLAME_BYTES 1000000

static const unsigned char style[] = {
#include "style.inc"
	0
};

static const unsigned char script[] = {
#include "script.inc"
	0
};

struct flame_line {
	char *stack;
	uint64_t ns;
};

struct page {
	json_t *reports;
	struct lanes lanes;
	bool has_begun, has_stacks;
	struct profile profile;
	VECTOR(int64_t) stalled_tids;
	VECTOR(struct flame_line) flame;
};

static void *allocate(size_t size)
{
	return xreallocarray(NULL, size, 1);
}

static void *html_create(struct export *export)
{
	struct page *page = xcalloc(1, sizeof(*page));

	json_set_alloc_funcs(allocate, free);
	page->reports = json_object();
	page->lanes.selection = page->profile.totals.selection = export->request->selection;
	page->profile.ways.ignores_wakers = true;
	return page;
}

static void html_fold(struct export *export, const struct books *books, const struct span *spans,
		      size_t count)
{
	struct page *page = export->state;

	lanes_fold(&page->lanes, books, spans, count);
	// The profile must hold all the time or none.
	if (!page->has_begun)
		page->has_stacks = books->knows & (KNOWS_STACKS | KNOWS_SAMPLES);
	page->has_begun = true;
	if (page->has_stacks)
		profile_fold(&page->profile, books, spans, count);
}

// Times count from the period's start: a script's numbers cannot hold a whole one.
static json_t *describe_cell(const struct cell *cell, const struct column *column, uint64_t from)
{
	switch (cell_type(cell, column)) {
	case VALUE_NULL:
		return json_null();
	case VALUE_TEXT:
		return json_name(cell->text);
	case VALUE_TIME:
		return json_integer(cell->number - (int64_t)from);
	default:
		return json_integer(cell->number);
	}
}

static void keep_top_rows(struct table *table)
{
	if (table->type->sort)
		table_sort(table, table->type->sort);
	table_cut(table, ROW_LIMIT);
}

static void shed_rows(UNUSED void *context, struct table *table)
{
	if (table_row_count(table) >= 4 * ROW_LIMIT)
		keep_top_rows(table);
}

static json_t *describe_table(struct table *table, uint64_t from)
{
	static const char *const types[] = { "null",  "text",     "boolean", "id",
					     "count", "duration", "time",    "mixed" };
	const struct table_type *type = table->type;
	json_t *columns = json_array(), *rows = json_array();

	keep_top_rows(table);
	for (const struct column *column = type->columns;
	     column < type->columns + type->column_count; column++)
		json_array_append_new(
			columns,
			json_pack("{s:s, s:s, s:s, s:b, s:i}", "name", column->name, "type",
				  types[column->type], "help", column->help, "shown",
				  column->flags & (SHOWN | SHOWN_UNLESS_ZERO | SHOWN_IF_ROOM) ? 1
											      : 0,
				  "tone", column->tone));
	for (size_t i = 0; i < table_row_count(table); i++) {
		json_t *row = json_array();

		for (size_t column = 0; column < type->column_count; column++)
			json_array_append_new(row, describe_cell(&table_row(table, i)[column],
								 &type->columns[column], from));
		json_array_append_new(rows, row);
	}
	return json_pack("{s:o, s:o, s:I}", "columns", columns, "rows", rows, "leftOut",
			 (json_int_t)table->left_out);
}

static int64_t number_in(const struct table *table, size_t row, const char *column)
{
	return table_row(table, row)[table_find_column(table->type, column)].number;
}

static void keep_stalls_exact(struct page *page, const struct table *worst)
{
	for (size_t row = 0; row < table_row_count(worst); row++) {
		uint64_t at = number_in(worst, row, "at_ns"),
			 length = number_in(worst, row, "wait_ns");

		*vector_add(&page->lanes.exact) =
			(struct exact_window){ at - MIN(at, length / 4), at + length + length / 4 };
		*vector_add(&page->stalled_tids) = number_in(worst, row, "tid");
	}
}

static json_t *describe_sentences(const char *const *sentences, size_t count)
{
	json_t *list = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(list, json_name(sentences[i]));
	return list;
}

static void html_take_report(struct export *export, struct report *report)
{
	struct page *page = export->state;
	json_t *tables = json_object();

	for (struct table *table = report->tables; table < report->tables + report->table_count;
	     table++) {
		json_object_set_new(tables, table->type->name, describe_table(table, report->from));
		if (!strcmp(table->type->name, "worst"))
			keep_stalls_exact(page, table);
	}
	json_object_set_new(
		page->reports, report->view,
		json_pack("{s:o, s:o, s:o, s:o, s:o}", "headline", json_name(report->headline),
			  "remarks",
			  describe_sentences(report->remarks.items, report->remarks.count), "notes",
			  describe_sentences(report->notes.items, report->notes.count), "warnings",
			  describe_sentences(report->warnings.items, report->warnings.count),
			  "tables", tables));
}

static void keep_flame_line(void *context, const char *stack, uint64_t ns)
{
	*vector_add(&((struct page *)context)->flame) = (struct flame_line){ xstrdup(stack), ns };
}

static int compare_flame_lines(const void *left, const void *right)
{
	const struct flame_line *a = left, *b = right;

	return (a->ns < b->ns) - (a->ns > b->ns);
}

// The smallest stacks go into one, so that the total stays true.
static json_t *describe_flame(struct page *page, const struct books *books)
{
	json_t *lines = json_array();
	uint64_t rest = 0;
	size_t bytes = 0;

	if (page->has_stacks)
		folded_each(&page->profile, books, keep_flame_line, page);
	if (page->flame.count)
		qsort(page->flame.items, page->flame.count, sizeof(struct flame_line),
		      compare_flame_lines);
	vector_each (line, &page->flame) {
		bytes += strlen(line->stack) + DIGITS_LIMIT;
		if (bytes <= FLAME_BYTES)
			json_array_append_new(
				lines, json_pack("[s, I]", line->stack, (json_int_t)line->ns));
		else
			rest += line->ns;
		free(line->stack);
	}
	if (rest)
		json_array_append_new(lines,
				      json_pack("[s, I]", "[smaller stacks]", (json_int_t)rest));
	return lines;
}

static void favour_stalled_threads(struct page *page, const struct books *books)
{
	vector_grow(&page->lanes.activity, books->threads.count);
	for (uint32_t row = ROW_FIRST; row < books->threads.count; row++)
		vector_each (tid, &page->stalled_tids)
			if (books->threads.items[row].tid == *tid)
				page->lanes.activity.items[row] |= UINT64_C(1) << 63;
}

// No name can then end the script that holds it, or open a comment there.
static int add_json(const char *bytes, size_t size, void *context)
{
	struct export *export = context;

	for (const char *bracket; (bracket = memchr(bytes, '<', size));) {
		line_add_bytes(&export->out, bytes, bracket - bytes);
		line_add(&export->out, "\\u003c");
		size -= bracket + 1 - bytes;
		bytes = bracket + 1;
	}
	line_add_bytes(&export->out, bytes, size);
	export_flush(export, false);
	return 0;
}

static void html_finish(struct export *export, const struct books *books)
{
	struct page *page = export->state;

	favour_stalled_threads(page, books);

	json_auto_t *timeline = lanes_describe(&page->lanes, books);
	json_auto_t *data = json_pack("{s:O, s:I, s:o}", "reports", page->reports, "length",
				      (json_int_t)(books->to - books->from), "flame",
				      describe_flame(page, books));

	if (page->lanes.timeline.status) {
		export->status = page->lanes.timeline.status;
		export->error = page->lanes.timeline.error;
	}
	line_add(&export->out,
		 "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		 "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		 "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
		 "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		 "<title>alltime</title>\n<style>\n");
	line_add(&export->out, (const char *)style);
	line_add(&export->out,
		 "</style>\n<body>\n<noscript>This report needs JavaScript.</noscript>\n"
		 "<script type=\"application/json\" id=\"data\">{");
	json_dump_callback(data, add_json, export, JSON_COMPACT | JSON_EMBED);
	line_add(&export->out, ",\"timeline\":{");
	json_dump_callback(timeline, add_json, export, JSON_COMPACT | JSON_EMBED);
	line_add(&export->out, ",\"spans\":[");
	line_add(&export->out, line_text(&page->lanes.spans));
	line_add(&export->out, "]}}</script>\n<script>\n'use strict';\n");
	line_add(&export->out, (const char *)script);
	line_add(&export->out, "</script>\n</html>\n");
}

static void html_destroy(void *state)
{
	struct page *page = state;

	json_decref(page->reports);
	lanes_release(&page->lanes);
	profile_release(&page->profile);
	free(page->stalled_tids.items);
	free(page->flame.items);
	free(page);
}

static bool is_on_page(const struct view *view)
{
	return view == &summary_view || view == &cpus_view || view == &latency_view;
}

const struct exporter html_exporter = {
	.name = "html",
	.wants = is_on_page,
	.span_kinds = PROFILE_SPAN_KINDS,
	.stacks = true,
	.create = html_create,
	.fold = html_fold,
	.shed_rows = shed_rows,
	.take_report = html_take_report,
	.finish = html_finish,
	.destroy = html_destroy,
};
