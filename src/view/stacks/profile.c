// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/stacks/profile.h"

#include "base/cleanup.h"
#include "view/names.h"
#include "view/stacks/digest.h"
#include "view/units.h"

void profile_fold(struct profile *profile, const struct books *books, const struct span *spans,
		  size_t count)
{
	totals_fold(&profile->totals, books, spans, count);
	ways_fold(&profile->ways, books, spans, count);
}

struct selecting {
	const struct totals *totals;
	const struct books *books;
};

static bool is_selected(const void *context, uint32_t row)
{
	const struct selecting *selecting = context;

	return totals_has_thread(selecting->totals, selecting->books, row);
}

struct groups profile_settle_blocks(struct profile *profile, const struct books *books)
{
	struct totals *totals = &profile->totals;
	struct selecting selecting = { totals, books };

	totals_cover(totals, books);
	ways_settle(&profile->ways);
	return groups_gather(books, totals->selection, is_selected, &selecting);
}

struct groups profile_settle(struct profile *profile, const struct books *books)
{
	struct totals *totals = &profile->totals;

	totals_cover(totals, books);
	for (uint32_t row = ROW_FIRST; row < books->threads.count; row++) {
		if (!totals_has_thread(totals, books, row))
			continue;
		for (unsigned kind = 0; kind < THREAD_PART_COUNT; kind++)
			if (!kind_is_block(kind))
				ways_add(&profile->ways, row, kind,
					 totals->threads.items[row].ns[kind]);
	}
	return profile_settle_blocks(profile, books);
}

static const char *stack_of_line(struct glossary *glossary, const char *frames,
				 const struct profile_line *line)
{
	if (frames && line->kind == SPAN_RUNNING)
		return frames;

	const char *reason = line->kind == SPAN_STOPPED ? NULL : line->reason;
	char *stack = xasprintf("%s%s[%s%s%s]", frames ?: "", frames ? ";" : "",
				part_name(line->kind), reason ? ": " : "", reason ?: "");

	return glossary_text(glossary, glossary_adopt(glossary, stack));
}

struct profile_lines profile_lines(struct profile *profile, const struct books *books,
				   const struct group *group)
{
	struct glossary *glossary = &profile->glossary;
	CLEANUP(digest_release) struct digest digest = { 0 };
	struct profile_lines lines = { 0 };

	for (size_t i = 0; i < group->count; i++) {
		profile_each_way (way, profile, group->rows[i]) {
			bool is_block = kind_is_block(way->key.kind);
			struct digest_key key = { {
				way->key.kind,
				is_block ? glossary_block(glossary, books, &way->key).reason : 0,
				glossary_stack(glossary, books, way->key.frames).plain,
			} };

			if (way->ns)
				digest_add(&digest, books, key, way, way_is_estimate(way));
		}
	}
	digest_each (sum, &digest) {
		const uint32_t *words = sum->key.words;
		struct profile_line *line = vector_add(&lines);

		*line = (struct profile_line){
			.kind = words[0],
			.reason = kind_is_block(words[0]) ? reason_name(words[1]) : NULL,
			.ns = sum->ns,
			.count = sum->count,
			.is_estimate = sum->is_estimate,
		};
		line->stack = stack_of_line(glossary, glossary_text(glossary, words[2]), line);
	}
	return lines;
}

void profile_audit(struct profile *profile, const struct books *books, struct report *report)
{
	const struct fact *dropped = source_fact(books->source, FACT_STACKS_DROPPED);
	size_t remarks = report->remarks.count;

	totals_audit(&profile->totals, books, report);
	report->remarks.count = remarks; // that they balance is about other tables
	if (profile->ways.lost_detail)
		report_warn(
			report,
			"There are too many stacks and wakers to keep apart, so the smallest are shown without theirs. Totals are still exact. A shorter window keeps more.");
	if (dropped && dropped->number && books->last_period)
		report_warn(
			report,
			"The buffer for stacks overflowed, and dropped %s record%s. Some blocks lack their stacks; totals are still exact. Record with a larger --buffer-size.",
			say_count(dropped->number).text, plural(dropped->number));
}

const char *profile_advice(const struct books *books)
{
	// Only our own recorder names system calls.
	return books->knows & KNOWS_SYSCALLS
		       ? "Record with --stacks"
		       : "Record with alltime --stacks as root, perf's -g or ftrace's stacktrace option";
}

void profile_release(struct profile *profile)
{
	totals_release(&profile->totals);
	ways_release(&profile->ways);
	glossary_release(&profile->glossary);
}

void *profile_view_create(const struct view_request *request)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	profile->totals.selection = request->selection;
	profile->ways.hindsight = request->hindsight;
	profile->ways.ignores_wakers = true;
	return profile;
}

void profile_view_fold(void *state, const struct books *books, const struct span *spans,
		       size_t count)
{
	profile_fold(state, books, spans, count);
}

void profile_view_reset(void *state)
{
	struct profile *profile = state;

	totals_reset(&profile->totals);
	ways_reset(&profile->ways);
}

// It goes by string ids, and has words for every stack that it ever read.
void profile_view_keep(void *state, UNUSED struct keeper *keeper)
{
	struct profile *profile = state;

	glossary_release(&profile->glossary);
	profile->glossary = (struct glossary){ 0 };
}

void profile_view_destroy(void *state)
{
	profile_release(state);
	free(state);
}
