// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/watch.h"

#include <stdio.h>
#include <stdlib.h>

#include "view/names.h"

// Spans of one thread that follow each other.
struct stretch {
	uint64_t from, to;
	bool ends_in_interrupt;
};

struct watched {
	struct stretch latest[STALL_KIND_COUNT];
	uint64_t counted_to[STALL_KIND_COUNT]; // a stretch that begins before this is no news
	uint64_t further_of;   // the number of the last stall that one of its own was further to
	uint64_t open_from;    // that one's start, until a closed span confirms it; else 0
	bool is_still_open;    // this look has seen it
	uint64_t skipped_from; // the start of its last one that was counted as skipped
	enum stall_kind skipped_kind;
	uint64_t left_at; // without wake-ups: when it blocked, unless it has run since
};

unsigned watch_span_kinds(const struct watch *watch, unsigned knows)
{
	unsigned kinds = 0;

	for (unsigned kind = 0; kind < STALL_KIND_COUNT; kind++)
		kinds |= watch->thresholds[kind] ? stall_span_kinds[kind] : 0;
	if (knows & KNOWS_ONLY_TARGET && watch->thresholds[STALL_SLEEP])
		kinds |= BIT(SPAN_TURN) | BIT(SPAN_RUNNING) | BIT(SPAN_UNKNOWN);
	return kinds;
}

// As in `noise`, what follows an interrupt closely is the same interruption.
static bool bridges(struct watch *watch, const struct books *books, const struct span *span,
		    uint64_t gap)
{
	return gap < JOIN_NS ||
	       (gap < TICK_JOIN_NS && span->kind == SPAN_SOFTIRQ &&
		role_of(&watch->roles, books, span->cause & ACTOR_ID_MASK) == ROLE_TICK_SOFTIRQ);
}

// The stretch with this span, which may be one that we have had.
ALWAYS_INLINE struct stretch extend(struct watch *watch, const struct books *books,
				    struct stretch stretch, const struct span *span)
{
	if (!stretch.to ||
	    (span->from > stretch.to &&
	     !(stretch.ends_in_interrupt && bridges(watch, books, span, span->from - stretch.to))))
		stretch.from = span->from;
	stretch.to = MAX(stretch.to, span->to);
	stretch.ends_in_interrupt = span->kind == SPAN_HARDIRQ || span->kind == SPAN_SOFTIRQ;
	return stretch;
}

// The ids of parents are the kernel's, also in a pid namespace.
static int32_t own_kernel_pid(struct watch *watch, const struct books *books)
{
	for (size_t row = ROW_FIRST; !watch->own_kernel_pid && row < books->threads.count; row++)
		if (books->threads.items[row].pid == watch->own_pid)
			watch->own_kernel_pid = MAX(books->threads.items[row].kernel_pid, 0);
	return watch->own_kernel_pid;
}

// Our children work for us, as the one that parses programs does. Only a command is the user's.
static bool is_own(struct watch *watch, const struct books *books, const struct thread *thread)
{
	if (thread->pid == watch->own_pid)
		return true;
	return !(watch->has_command && thread->is_target) && thread->kernel_parent_pid > 0 &&
	       thread->kernel_parent_pid == own_kernel_pid(watch, books);
}

static bool may_stall(struct watch *watch, const struct books *books, enum stall_kind kind,
		      const struct span *span, uint64_t from)
{
	const struct thread *thread = &books->threads.items[span->row];

	if (!selection_has_thread(watch->selection, books, span->row) ||
	    !selection_has_cpu(watch->selection, span->cpu) || is_own(watch, books, thread))
		return false;
	// One that was asleep before we came is idle, for all we know.
	if (kind == STALL_SLEEP && from <= books->start)
		return false;
	// The kernel's own idle in any state, and serving interrupts is their job.
	return kind == STALL_WAIT || !thread_is_kernels(thread) || books->has_target ||
	       selection_names_threads(watch->selection);
}

static struct stall stall_of(const struct watch *watch, const struct books *books,
			     enum stall_kind kind, const struct span *span, struct stretch stretch)
{
	const struct thread *thread = &books->threads.items[span->row];
	struct stall stall = {
		.kind = kind,
		.threshold = watch->thresholds[kind],
		.from = stretch.from,
		.to = stretch.to,
		.began_unseen = stretch.from <= books->start,
		.tid = thread->tid,
		.kernel_tid = thread->kernel_tid,
		.cpu = span->cpu,
	};

	snprintf(stall.name, sizeof(stall.name), "%s", text_of(books, thread->name) ?: "");
	return stall;
}

static void follow(struct watch *watch, uint32_t row, struct stall stall)
{
	watch->state = WATCH_FOLLOWING;
	watch->followed++;
	watch->further = watch->others_from = 0;
	watch->longest_further = (struct stall){ 0 };
	watch->row = row;
	watch->booked_to = MAX(stall.from, watch->threads.items[row].latest[stall.kind].to);
	watch->stall = stall;
}

static bool is_followed(const struct watch *watch, enum stall_kind kind, uint32_t row,
			struct stretch stretch)
{
	return watch->state == WATCH_FOLLOWING && row == watch->row && kind == watch->stall.kind &&
	       stretch.from == watch->stall.from;
}

// The same time can pass two thresholds, as a preemption is both a wait and noise.
static bool is_news(const struct watched *thread, struct stretch stretch)
{
	for (unsigned kind = 0; kind < STALL_KIND_COUNT; kind++)
		if (stretch.from < thread->counted_to[kind])
			return false;
	return true;
}

static void note_other(struct watch *watch, struct stretch stretch)
{
	watch->others_from = MIN(watch->others_from ?: UINT64_MAX, stretch.from);
}

static bool has_unconfirmed(const struct watch *watch, const struct watched *thread)
{
	return thread->further_of == watch->followed && thread->open_from;
}

static void take_further(struct watch *watch, const struct books *books, enum stall_kind kind,
			 const struct span *span, struct stretch stretch, bool is_closed,
			 bool is_new)
{
	struct watched *thread = &watch->threads.items[span->row];

	if (is_new) {
		watch->further += !has_unconfirmed(watch, thread);
		thread->further_of = watch->followed;
		thread->open_from = stretch.from;
		note_other(watch, stretch);
	}
	if (thread->further_of != watch->followed)
		return;
	watch->further_goes_on |= !is_closed;
	thread->is_still_open |= !is_closed;
	if (is_closed && stretch.to > thread->open_from)
		thread->open_from = 0;
	if (is_closed && !(span->flags & SPAN_CONTINUES) &&
	    stretch.to - stretch.from > stall_length(&watch->longest_further)) {
		watch->longest_further = stall_of(watch, books, kind, span, stretch);
		watch->longest_further_row = span->row;
	}
}

// For one that is not the stall that we follow, though it may become that.
static void judge_other(struct watch *watch, const struct books *books, enum stall_kind kind,
			const struct span *span, struct stretch stretch, bool is_closed)
{
	struct watched *thread = &watch->threads.items[span->row];
	bool may_go_on = span->flags & SPAN_CONTINUES || !is_closed;

	// What looked like its end was only that of a part, as when a quota runs out.
	if (stretch.from == thread->skipped_from && stretch.to > thread->counted_to[kind] &&
	    thread->skipped_kind == kind) {
		watch->skipped--;
		thread->skipped_from = 0;
		memset(thread->counted_to, 0, sizeof(thread->counted_to));
	}

	bool is_new = is_news(thread, stretch);

	if (watch->state == WATCH_RESTING && stretch.to >= watch->rest_until)
		watch->state = WATCH_ARMED;
	if (watch->state == WATCH_RESTING && may_go_on) {
		if (is_new)
			note_other(watch, stretch);
		return;
	}
	thread->counted_to[kind] = stretch.to;
	if (watch->state == WATCH_FOLLOWING) {
		take_further(watch, books, kind, span, stretch, is_closed, is_new);
	} else if (is_new && watch->state == WATCH_ARMED) {
		follow(watch, span->row, stall_of(watch, books, kind, span, stretch));
	} else if (is_new) {
		watch->skipped++;
		thread->skipped_from = stretch.from;
		thread->skipped_kind = kind;
	}
}

// For a stretch that has reached its threshold.
static void judge(struct watch *watch, const struct books *books, enum stall_kind kind,
		  const struct span *span, struct stretch stretch, bool is_closed)
{
	if (!is_followed(watch, kind, span->row, stretch) &&
	    may_stall(watch, books, kind, span, stretch.from))
		judge_other(watch, books, kind, span, stretch, is_closed);
	if (!is_followed(watch, kind, span->row, stretch))
		return;
	watch->stall.to = stretch.to;
	watch->stall.cpu = span->cpu;
	watch->stall.goes_on = !is_closed;
	if (is_closed)
		watch->booked_to = stretch.to;
}

ALWAYS_INLINE void take(struct watch *watch, const struct books *books, const struct span *span,
			bool is_closed)
{
	struct watched *thread = &watch->threads.items[span->row];

	for (unsigned kind = 0; kind < STALL_KIND_COUNT; kind++) {
		if (!watch->thresholds[kind] || !(stall_span_kinds[kind] & BIT(span->kind)))
			continue;

		struct stretch stretch = extend(watch, books, thread->latest[kind], span);

		if (is_closed)
			thread->latest[kind] = stretch;
		if (unlikely(stretch.to - stretch.from >= watch->thresholds[kind]))
			judge(watch, books, kind, span, stretch, is_closed);
	}
}

// A source without wake-ups has amounts in place of blocks. The time between two turns is one.
static void take_between_turns(struct watch *watch, const struct books *books,
			       const struct span *span, bool is_closed)
{
	struct watched *thread = &watch->threads.items[span->row];
	struct span block = { thread->left_at, span->to, span->row, .cpu = span->cpu,
			      .kind = SPAN_SLEEP };

	if (span->kind == SPAN_TURN) {
		thread->left_at = span->left_state == TASK_BLOCKED ? span->to : 0;
	} else if (span->flags & SPAN_AMOUNT) {
		if (!is_closed && block.from)
			take(watch, books, &block, false);
	} else {
		block.to = span->from;
		thread->left_at = 0;
		if (span->kind == SPAN_RUNNING && block.from && block.from < block.to)
			take(watch, books, &block, true);
		take(watch, books, span, is_closed);
	}
}

void watch_fold(struct watch *watch, const struct books *books, const struct span *spans,
		size_t count)
{
	vector_grow(&watch->threads, books->threads.count);
	for (const struct span *span = spans; span < spans + count; span++) {
		if (span->row < ROW_FIRST)
			continue;
		if (unlikely(books->knows & KNOWS_ONLY_TARGET))
			take_between_turns(watch, books, span, true);
		else
			take(watch, books, span, true);
	}
}

static void see_open(void *context, const struct books *books, const struct span *span)
{
	struct watch *watch = context;
	bool is_closed = !(span->flags & SPAN_CONTINUES);

	vector_grow(&watch->threads, books->threads.count);
	if (books->knows & KNOWS_ONLY_TARGET)
		take_between_turns(watch, books, span, is_closed);
	else
		take(watch, books, span, is_closed);
}

// One that is no longer open, and was never booked, was something else.
static void discount_vanished(struct watch *watch)
{
	vector_each (thread, &watch->threads) {
		if (has_unconfirmed(watch, thread) && !thread->is_still_open) {
			watch->further--;
			thread->open_from = 0;
		}
		thread->is_still_open = false;
	}
}

static void look_once(struct watch *watch, const struct ledger *ledger)
{
	if (watch->state != WATCH_FOLLOWING)
		watch->others_from = 0;
	watch->stall.to = watch->booked_to;
	watch->stall.goes_on = watch->further_goes_on = false;
	if (watch_span_kinds(watch, 0))
		ledger_peek(ledger, see_open, watch);
	if (watch->state == WATCH_FOLLOWING && watch->further)
		discount_vanished(watch);
}

// The further stalls were to share its file, and must not go with it.
static void give_up(struct watch *watch)
{
	if (watch->longest_further.to) {
		watch->stall = watch->longest_further;
		watch->row = watch->longest_further_row;
		watch->booked_to = watch->stall.to;
		watch->longest_further = (struct stall){ 0 };
		watch->further--;
		return;
	}
	// None has ended, so the next look finds them anew.
	vector_each (thread, &watch->threads)
		if (thread->further_of == watch->followed)
			memset(thread->counted_to, 0, sizeof(thread->counted_to));
	watch->state = WATCH_ARMED;
}

void watch_look(struct watch *watch, const struct ledger *ledger)
{
	look_once(watch, ledger);
	if (watch->state != WATCH_FOLLOWING ||
	    stall_length(&watch->stall) >= watch->stall.threshold)
		return;
	give_up(watch);
	look_once(watch, ledger);
}

void watch_rest(struct watch *watch, uint64_t until)
{
	watch->state = WATCH_RESTING;
	watch->rest_until = until;
	watch->others_from = 0;
}

void watch_forget(struct watch *watch, uint32_t row)
{
	if (row < watch->threads.count)
		watch->threads.items[row] = (struct watched){ 0 };
}

void watch_release(struct watch *watch)
{
	free(watch->threads.items);
	free(watch->roles.by_string.items);
}
