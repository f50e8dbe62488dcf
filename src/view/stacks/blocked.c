// SPDX-License-Identifier: GPL-2.0-or-later
// The view `blocked`: why threads blocked, where in the code, and who woke them.
#include "base/cleanup.h"
#include "view/names.h"
#include "view/stacks/blocked_tables.h"
#include "view/stacks/profile.h"
#include "view/units.h"

#define STACKLESS_WORTH_A_REMARK 20 // one part in this many

struct telling {
	struct profile *profile;
	struct glossary *glossary;
	const struct books *books;
	struct report *report;
	enum grouping by;

	struct digest reasons, places; // over all groups
	uint64_t threads, ns, stackless_ns;
	bool has_estimate;
};

static struct block_words words_of(const struct telling *telling, const struct way *way)
{
	return glossary_block(telling->glossary, telling->books, &way->key);
}

static struct stack_words stack_of(const struct telling *telling, uint32_t frames)
{
	return glossary_stack(telling->glossary, telling->books, frames);
}

static struct cell cell_word(const struct telling *telling, uint32_t word)
{
	return cell_text(glossary_text(telling->glossary, word));
}

// What tells wakers of one kind apart. Threads that wake are gathered like those that they wake.
static uint32_t waker_key(const struct telling *telling, const struct way *way,
			  enum waker_kind kind, enum grouping by)
{
	if (kind != WAKER_THREAD)
		return kind == WAKER_TIMER || actor_is_row(way->key.waker) ? 0 : way->key.waker;

	const struct thread *waker = &telling->books->threads.items[way->key.waker];

	if (by == BY_PROCESS && waker->kernel_pid != TID_UNKNOWN)
		return waker->kernel_pid;
	return by == BY_THREAD || by == BY_PROCESS ? TID_LIMIT + way->key.waker : waker->name;
}

static void add_way(const struct telling *telling, struct digest *digest, struct digest_key key,
		    const struct way *way, const struct block_words *words, bool is_estimate)
{
	struct sum *sum = digest_add(digest, telling->books, key, way, is_estimate);

	if (words->waker_kind == WAKER_THREAD)
		crowd_add(&sum->wakers, telling->books, way->key.waker);
}

// NULL if it has none that we know.
static const char *waker_name(const struct telling *telling, const struct sum *sum,
			      enum waker_kind kind)
{
	uint32_t waker = sum->first->key.waker;

	if (kind == WAKER_THREAD)
		return crowd_name(telling->report, telling->books, &sum->wakers);
	if (kind == WAKER_TIMER)
		return "timer";
	if (kind == WAKER_UNKNOWN || kind == WAKER_NOT_YET)
		return NULL;
	return (actor_is_row(waker) ? NULL : actor_name(telling->books, waker)) ?: "interrupt";
}

static int32_t waker_tid(const struct telling *telling, const struct sum *sum)
{
	return sum->wakers.count == 1 ? actor_tid(telling->books, sum->wakers.first) : TID_UNKNOWN;
}

static struct cell cell_woken_by(const struct telling *telling, const struct sum *sum,
				 enum waker_kind kind)
{
	const char *name = waker_name(telling, sum, kind);
	int32_t tid = waker_tid(telling, sum);

	if (kind == WAKER_NOT_YET)
		return cell_text("nobody yet");
	if (kind != WAKER_TIMER && kind != WAKER_THREAD && sum->first->key.waker & ACTOR_SOFTIRQ &&
	    actor_name(telling->books, sum->first->key.waker))
		return cell_text(report_keep(telling->report, "%s softirq", name));
	if (tid != TID_UNKNOWN)
		return cell_text(report_keep(telling->report, "%s (%d)", name ?: "thread", tid));
	return cell_text(name && !strcmp(name, "*") ? "several threads" : name);
}

static void fill_amounts(struct telling *telling, struct cell *cells, const struct sum *sum)
{
	cells[AMOUNT_COUNT] = cell_number(sum->count);
	cells[AMOUNT_TOTAL] = cell_number(sum->ns);
	cells[AMOUNT_MAX] = cell_number_if(sum->longest >= sum->longest_shared, sum->longest);
	cells[AMOUNT_ESTIMATED] = cell_number(sum->is_estimate);
	telling->has_estimate |= sum->is_estimate;
	// Such a source has only sums of blocks.
	if (telling->books->knows & KNOWS_ONLY_TARGET)
		cells[AMOUNT_COUNT] = cells[AMOUNT_MAX] = (struct cell){ 0 };
}

static void report_ways(struct telling *telling, const struct group *group,
			const struct digest *ways)
{
	static const char *const waker_kinds[] = {
		[WAKER_NOT_YET] = "none",  [WAKER_THREAD] = "thread",       [WAKER_TIMER] = "timer",
		[WAKER_DEVICE] = "device", [WAKER_INTERRUPT] = "interrupt",
	};
	struct table *table = report_table(telling->report, &way_table);

	digest_each (sum, ways) {
		const struct way_key *key = &sum->first->key;
		struct block_words words = words_of(telling, sum->first);
		struct cell *row = table_add_row(table);

		group_describe(row, telling->books, group, telling->by);
		row[WAY_STATE] = cell_text(part_name(key->kind));
		row[WAY_REASON] = cell_text(reason_name(words.reason));
		row[WAY_SYSCALL] = cell_word(telling, words.syscall);
		row[WAY_CALLER] = cell_word(telling, stack_of(telling, key->frames).caller);
		row[WAY_STACK] = cell_word(telling, stack_of(telling, key->frames).plain);
		row[WAY_WAKER] = cell_text(waker_name(telling, sum, words.waker_kind));
		row[WAY_WAKER_KIND] = cell_text(waker_kinds[words.waker_kind]);
		row[WAY_WAKER_TID] = cell_tid(waker_tid(telling, sum));
		row[WAY_WAKER_STACK] =
			cell_word(telling, stack_of(telling, key->waker_frames).plain);
		fill_amounts(telling, &row[WAY_AMOUNTS], sum);
		report_end_row(telling->report, table, telling->books->knows);
	}
}

static void report_wakers(struct telling *telling, const struct group *group,
			  const struct digest *wakers)
{
	struct table *table = report_table(telling->report, &waker_table);

	digest_each (sum, wakers) {
		struct block_words words = words_of(telling, sum->first);
		struct cell *row = table_add_row(table);

		group_describe(row, telling->books, group, telling->by);
		row[WAKER_REASON] = cell_text(reason_name(words.reason));
		row[WAKER_WOKEN_BY] = cell_woken_by(telling, sum, words.waker_kind);
		fill_amounts(telling, &row[WAKER_AMOUNTS], sum);
		report_end_row(telling->report, table, telling->books->knows);
	}
}

// Sums by reason are exact unless the stacks that were drawn decide it.
static bool reason_is_estimate(const struct telling *telling, const struct way *first)
{
	const struct ways *ways = &telling->profile->ways;

	for (const struct way *way = first;
	     way < ways->list.items + ways->list.count && ways_share_a_pool(way, first); way++)
		if (way_is_estimate(way) && words_of(telling, way).stack_decides)
			return true;
	return false;
}

// An interrupt's frames are much the same each time, so only a thread's are told.
static struct digest_key place_key(const struct telling *telling, const struct way *way,
				   const struct block_words *words)
{
	struct stack_words own = stack_of(telling, way->key.frames);
	struct stack_words waker = stack_of(telling, way->key.waker_frames);
	bool by_thread = words->waker_kind == WAKER_THREAD;
	bool shows_kernel = !own.user_brief || reason_needs_frames(words->reason);

	return (struct digest_key){ {
		own.user_brief,
		shows_kernel ? own.kernel_brief : STRING_NONE,
		by_thread ? waker.user_brief ?: waker.kernel_brief : STRING_NONE,
		words->reason,
		words->waker_kind,
		by_thread ? 0 : waker_key(telling, way, words->waker_kind, BY_THREAD),
	} };
}

static void take_thread(struct telling *telling, uint32_t row, struct digest *ways,
			struct digest *wakers)
{
	const struct way *pool = NULL;
	bool doubts_reason = false;

	profile_each_way (way, telling->profile, row) {
		const struct way_key *key = &way->key;

		if (!kind_is_block(key->kind))
			continue;
		telling->threads += !pool;
		if (!pool || !ways_share_a_pool(way, pool))
			doubts_reason = reason_is_estimate(telling, pool = way);

		struct block_words words = words_of(telling, way);
		uint32_t waker = waker_key(telling, way, words.waker_kind, telling->by);
		bool in_doubt = way_is_estimate(way) && doubts_reason;

		add_way(telling, ways,
			(struct digest_key){ { key->kind, words.reason, words.syscall, key->frames,
					       words.waker_kind, waker, key->waker_frames } },
			way, &words, way_is_estimate(way));
		add_way(telling, wakers,
			(struct digest_key){ { words.reason, words.waker_kind, waker } }, way,
			&words, in_doubt);
		add_way(telling, &telling->reasons,
			(struct digest_key){ { words.reason, words.syscall } }, way, &words,
			in_doubt);
		if (telling->books->knows & KNOWS_STACKS)
			add_way(telling, &telling->places, place_key(telling, way, &words), way,
				&words, way_is_estimate(way));
		telling->ns += way->ns;
		telling->stackless_ns += key->frames ? 0 : way->ns;
	}
}

static void report_reasons(struct telling *telling)
{
	struct table *table = report_table(telling->report, &reason_table);

	digest_each (sum, &telling->reasons) {
		struct cell *row = table_add_row(table);

		row[CAUSE_REASON] = cell_text(reason_name(sum->key.words[0]));
		row[CAUSE_SYSCALL] = cell_word(telling, sum->key.words[1]);
		row[CAUSE_THREADS] = cell_number(sum->threads.count);
		fill_amounts(telling, &row[CAUSE_AMOUNTS], sum);
	}
}

static void report_places(struct telling *telling)
{
	struct table *table = report_table(telling->report, &blocked_place_table);

	digest_each (sum, &telling->places) {
		const uint32_t *key = sum->key.words;
		struct block_words words = words_of(telling, sum->first);
		struct cell *row = table_add_row(table);

		fill_amounts(telling, &row[PLACE_AMOUNTS], sum);
		row[PLACE_REASON] = cell_text(reason_name(words.reason));
		row[PLACE_THREADS] = cell_number(sum->threads.count);
		row[PLACE_NAME] =
			cell_text(crowd_name(telling->report, telling->books, &sum->threads));
		row[PLACE_WOKEN_BY] = cell_woken_by(telling, sum, words.waker_kind);
		row[PLACE_USER] =
			key[0] || key[1] ? cell_word(telling, key[0])
			: words.waker_kind == WAKER_NOT_YET && !telling->books->last_period
				? cell_text("[not known yet]")
				: cell_text("[no stack]");
		row[PLACE_KERNEL] = cell_word(telling, key[1]);
		row[PLACE_WAKER] = cell_word(telling, key[2]);
		report_end_row(telling->report, table, telling->books->knows);
	}
}

static void remark(const struct telling *telling)
{
	const struct books *books = telling->books;
	struct report *report = telling->report;

	if (telling->has_estimate)
		report_remark(
			report,
			"~ marks estimates: short blocks got stacks by lot, and share an exact total.");
	if (!(books->knows & KNOWS_WAKEUPS))
		report_remark(report, "The source has no wake-ups, so wakers are not known.");
	warn_of_hidden_wakers(books, report);
	if (!(books->knows & KNOWS_STACKS))
		report_remark(report,
			      "%s to see where they blocked, %s, and where their wakers were.",
			      profile_advice(books),
			      books->knows & KNOWS_SYSCALLS ? "what a read or write waited for"
							    : "for what reason");
	else if (telling->stackless_ns > telling->ns / STACKLESS_WORTH_A_REMARK)
		report_remark(
			report,
			"%s of this time has no stack. Stacks are missing for threads outside the target, and for blocks that %s.",
			say_share(telling->stackless_ns, telling->ns).text,
			books->knows & KNOWS_SYSCALLS
				? "outlast an interval or were too short and rare to be drawn"
				: "began before the trace");
}

static void report_view(void *state, const struct books *books, struct report *report)
{
	struct profile *profile = state;
	struct telling telling = { profile, &profile->glossary, books, report,
				   profile->totals.selection->by };
	CLEANUP(groups_release) struct groups groups = profile_settle_blocks(profile, books);

	vector_each (group, &groups) {
		CLEANUP(digest_release) struct digest ways = { 0 };
		CLEANUP(digest_release) struct digest wakers = { 0 };

		for (size_t i = 0; i < group->count; i++)
			take_thread(&telling, group->rows[i], &ways, &wakers);
		report_ways(&telling, group, &ways);
		report_wakers(&telling, group, &wakers);
	}
	report_reasons(&telling);
	report_places(&telling);
	digest_release(&telling.reasons);
	digest_release(&telling.places);

	report->tables[0].hidden = true;
	report->headline = report_keep(report, "%s thread%s blocked for %s in all, over %s",
				       say_count(telling.threads).text, plural(telling.threads),
				       say_duration(telling.ns).text,
				       say_duration(books->to - books->from).text);
	profile_audit(profile, books, report);
	if (books->last_period && telling.ns)
		remark(&telling);
}

static void *create(const struct view_request *request)
{
	struct profile *profile = profile_view_create(request);

	profile->ways.ignores_wakers = false;
	return profile;
}

const struct view blocked_view = {
	.name = "blocked",
	.help = "why threads blocked, where in the code, and who woke them",
	.tables = { &way_table, &reason_table, &waker_table, &blocked_place_table },
	.options = TAKES_FILTERS | TAKES_BY,
	.span_kinds = SPANS_OF_THREADS | SPANS_OF_CPUS | BIT(SPAN_TURN),
	.stacks = true,
	.wants_hindsight = true,
	.create = create,
	.fold = profile_view_fold,
	.report = report_view,
	.reset = profile_view_reset,
	.keep = profile_view_keep,
	.destroy = profile_view_destroy,
};
