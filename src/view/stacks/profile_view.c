// SPDX-License-Identifier: GPL-2.0-or-later
// The view `profile`: all of each thread's wall time, by stack.
#include "base/cleanup.h"
#include "view/names.h"
#include "view/stacks/digest.h"
#include "view/stacks/profile.h"
#include "view/units.h"

#define THREADS_SHOWN 5

enum {
	LINE_STATE = GROUP_COLUMN_COUNT,
	LINE_REASON,
	LINE_STACK,
	LINE_COUNT,
	LINE_TOTAL,
	LINE_ESTIMATED,
	LINE_COLUMN_COUNT
};

#define STATE_COLUMN "state", "STATE", VALUE_TEXT, "the part of the books, such as running or sleep"
#define REASON_COLUMN "reason", "REASON", VALUE_TEXT, "why it blocked, as in `blocked`"
#define ESTIMATED_COLUMN \
	"estimated", "ESTIMATED", VALUE_BOOLEAN, "whether that is a share by samples or by lot"

static const struct column line_columns[LINE_COLUMN_COUNT] = {
	GROUP_COLUMNS,
	[LINE_STATE] = { STATE_COLUMN, SHOWN },
	[LINE_REASON] = { REASON_COLUMN, SHOWN },
	[LINE_STACK] = { "stack", "STACK", VALUE_TEXT,
			 "frames joined by ;, outermost first; unless it is a sample's, the state ends it",
			 SHOWN },
	[LINE_COUNT] = { "count", "COUNT", VALUE_COUNT,
			 "samples or blocks; null for other states" },
	[LINE_TOTAL] = { "total_ns", "TOTAL", VALUE_DURATION,
			 "the time there; a thread's rows add up to its wall time", SHOWN },
	[LINE_ESTIMATED] = { ESTIMATED_COLUMN },
};

static const struct table_type line_table = {
	.name = "profile",
	.noun = "threads",
	.columns = line_columns,
	.column_count = LINE_COLUMN_COUNT,
	.estimate = "estimated",
	.sort = "total_ns",
	.text_rows = 20,
};

enum {
	PLACE_TOTAL,
	PLACE_STATE,
	PLACE_REASON,
	PLACE_THREADS,
	PLACE_NAME,
	PLACE_ESTIMATED,
	PLACE_USER,
	PLACE_KERNEL,
	PLACE_COLUMN_COUNT
};

static const struct column place_columns[PLACE_COLUMN_COUNT] = {
	[PLACE_TOTAL] = { "total_ns", "TOTAL", VALUE_DURATION, "the time there", SHOWN },
	[PLACE_STATE] = { STATE_COLUMN, SHOWN },
	[PLACE_REASON] = { REASON_COLUMN, SHOWN },
	[PLACE_THREADS] = { CROWD_COUNT_COLUMN },
	[PLACE_NAME] = { CROWD_NAME_COLUMN },
	[PLACE_ESTIMATED] = { ESTIMATED_COLUMN },
	[PLACE_USER] = { USER_BRIEF_COLUMN },
	[PLACE_KERNEL] = { KERNEL_BRIEF_COLUMN },
};

static const struct table_type place_table = {
	.name = "places",
	.title = "By place in the code, over all of these threads",
	.noun = "places",
	.columns = place_columns,
	.column_count = PLACE_COLUMN_COUNT,
	.estimate = "estimated",
	.sort = "total_ns",
	.text_rows = 12,
};

static void report_lines(struct report *report, struct profile *profile, const struct books *books,
			 const struct group *group)
{
	struct table *table = report_table(report, &line_table);
	struct profile_lines lines = profile_lines(profile, books, group);

	vector_each (line, &lines) {
		struct cell *row = table_add_row(table);

		group_describe(row, books, group, profile->totals.selection->by);
		row[LINE_STATE] = cell_text(part_name(line->kind));
		row[LINE_REASON] = cell_text(line->reason);
		row[LINE_STACK] = cell_text(line->stack);
		row[LINE_COUNT] = cell_number_if(line->count, line->count);
		row[LINE_TOTAL] = cell_number(line->ns);
		row[LINE_ESTIMATED] = cell_number(line->is_estimate);
		report_end_row(report, table, books->knows);
	}
	free(lines.items);
}

// A system call's samples scatter over the kernel, so they go by the place that called it.
static void add_place(struct digest *places, struct glossary *glossary, const struct books *books,
		      const struct way *way)
{
	struct stack_words stack = glossary_stack(glossary, books, way->key.frames);
	bool is_block = kind_is_block(way->key.kind);
	enum reason reason = is_block ? glossary_block(glossary, books, &way->key).reason : 0;
	bool shows_kernel = !stack.user_brief || reason_needs_frames(reason);

	digest_add(places, books,
		   (struct digest_key){ { way->key.kind, reason, stack.user_brief,
					  shows_kernel ? stack.kernel_brief : STRING_NONE } },
		   way, way_is_estimate(way));
}

// True if any is an estimate.
static bool report_places(struct report *report, const struct digest *places,
			  const struct glossary *glossary, const struct books *books)
{
	struct table *table = report_table(report, &place_table);
	bool has_estimate = false;

	digest_each (sum, places) {
		const uint32_t *words = sum->key.words;
		struct cell *row = table_add_row(table);

		row[PLACE_TOTAL] = cell_number(sum->ns);
		row[PLACE_STATE] = cell_text(part_name(words[0]));
		row[PLACE_REASON] =
			cell_text(kind_is_block(words[0]) ? reason_name(words[1]) : NULL);
		row[PLACE_THREADS] = cell_number(sum->threads.count);
		row[PLACE_NAME] = cell_text(crowd_name(report, books, &sum->threads));
		row[PLACE_ESTIMATED] = cell_number(sum->is_estimate);
		row[PLACE_USER] = cell_text(glossary_text(glossary, words[2]));
		row[PLACE_KERNEL] = cell_text(glossary_text(glossary, words[3]));
		has_estimate |= sum->is_estimate;
		report_end_row(report, table, books->knows);
	}
	return has_estimate;
}

static void report_view(void *state, const struct books *books, struct report *report)
{
	struct profile *profile = state;
	CLEANUP(groups_release) struct groups groups = profile_settle(profile, books);
	CLEANUP(digest_release) struct digest places = { 0 };
	uint64_t threads = 0, wall = 0;

	vector_each (group, &groups) {
		report_lines(report, profile, books, group);
		for (size_t i = 0; i < group->count; i++) {
			threads++;
			wall += books_thread_wall(books, &books->threads.items[group->rows[i]]);
			profile_each_way (way, profile, group->rows[i])
				add_place(&places, &profile->glossary, books, way);
		}
	}
	report->headline = report_keep(report, "%s of wall time in %s thread%s, over %s",
				       say_duration(wall).text, say_count(threads).text,
				       plural(threads), say_duration(books->to - books->from).text);
	report->tables[0].hidden = true;
	report_threads(report, &profile->totals, books)->text_rows = THREADS_SHOWN;

	bool has_estimate = report_places(report, &places, &profile->glossary, books);

	profile_audit(profile, books, report);
	if (!books->last_period)
		return;
	if (has_estimate)
		report_remark(report,
			      "~ marks a share, by samples or by lot, of a total that is exact.");
	if (!(books->knows & (KNOWS_STACKS | KNOWS_SAMPLES)))
		report_remark(report, "The source has no stacks. %s to see where the time went.",
			      profile_advice(books));
	else if (!(books->knows & KNOWS_SAMPLES))
		report_remark(report, "The source has no samples, so running time has no stacks.");
}

const struct view profile_view = {
	.name = "profile",
	.help = "all of each thread's wall time, by stack",
	.tables = { &line_table, &thread_table, &place_table },
	.options = TAKES_FILTERS | TAKES_BY,
	.span_kinds = PROFILE_SPAN_KINDS,
	.stacks = true,
	.wants_hindsight = true,
	.create = profile_view_create,
	.fold = profile_view_fold,
	.report = report_view,
	.reset = profile_view_reset,
	.keep = profile_view_keep,
	.destroy = profile_view_destroy,
};
