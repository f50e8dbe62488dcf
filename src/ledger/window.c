// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The window and its periods. A period holds the events after its start, up to and at its end; the
 * source's first event belongs to the first. So any way of dividing a window counts each once.
 */
#include <errno.h>

#include "ledger/booking.h"

static uint64_t later_by(uint64_t time, uint64_t length)
{
	return time < TIME_LIMIT && length < TIME_LIMIT - time ? time + length : TIME_LIMIT;
}

static uint64_t resolve(struct moment moment, uint64_t origin, uint64_t unset)
{
	if (moment.base == MOMENT_UNSET)
		return unset;
	return later_by(moment.base == MOMENT_OFFSET ? origin : 0, moment.ns);
}

static void begin_period(struct ledger *ledger, uint64_t from)
{
	struct books *books = &ledger->books;
	uint64_t interval = ledger->options.interval;
	uint64_t end =
		interval ? later_by(from, interval - (from - books->start) % interval) : TIME_LIMIT;

	books->from = from;
	books->lost_events = books->gaps = books->clamped_times = books->duplicate_switches = 0;
	memset(books->events, 0, sizeof(books->events));
	ledger->next_edge = MIN(end, ledger->limit) + 1;
}

static void enter_window(struct ledger *ledger)
{
	ledger->phase = PHASE_INSIDE;
	ledger->now = ledger->books.start;
	ledger->wanted = ledger->options.span_kinds;
	ledger->event_counts = ledger->books.events;
	begin_period(ledger, ledger->books.start);
	for (unsigned id = 0; id < ledger->books.cpu_limit; id++) {
		ledger->books.lost_events += ledger->cpus[id].loss_before_window;
		ledger->books.gaps += ledger->cpus[id].loss_before_window > 0;
	}
	target_find_descendants(ledger);
}

void window_open(struct ledger *ledger, uint64_t origin)
{
	ledger->books.origin = origin;
	ledger->counting_since = ledger->counting_since ?: origin;
	ledger->books.start = MAX(origin, resolve(ledger->options.from, origin, origin));
	ledger->limit = resolve(ledger->options.to, origin, TIME_LIMIT);
	ledger->phase = PHASE_BEFORE;
	target_find_descendants(ledger);
	ledger->next_edge =
		ledger->limit < ledger->books.start ? UINT64_MAX : ledger->books.start + 1;
	if (ledger->options.phase)
		ledger->next_edge = UINT64_MAX;
	else if (ledger->books.start == origin && ledger->limit >= origin)
		enter_window(ledger);
}

void window_begin_now(struct ledger *ledger)
{
	ledger->books.start = ledger->now;
	enter_window(ledger);
}

void window_end_now(struct ledger *ledger)
{
	ledger->limit = ledger->now;
	ledger->next_edge = ledger->limit + 1;
}

void ledger_cut_at(struct ledger *ledger, uint64_t time)
{
	uint64_t earliest = MAX(ledger->now, ledger->books.from + 1);

	if (ledger->phase == PHASE_INSIDE)
		ledger->next_edge =
			MIN(ledger->next_edge, MIN(MAX(time, earliest), TIME_LIMIT) + 1);
}

static void cut_cpu(struct ledger *ledger, struct cpu *cpu, unsigned flags)
{
	if (cpu->displaced)
		cpu_settle_displaced(ledger, cpu, NULL);
	book_cpu(ledger, cpu, ledger->now, flags);
	if (flags & SPAN_END_UNSEEN && cpu->row != ROW_NOBODY)
		book_turn(ledger, cpu, cpu->row, ledger->now, flags);
}

static void cut_thread(struct ledger *ledger, uint32_t row, unsigned flags)
{
	struct account *account = account_of(ledger, row);

	if (account->kind == SPAN_RUNNING || account->kind == ACCOUNT_ENDED)
		return;
	if (flags & SPAN_END_UNSEEN && account->ambiguous)
		settle_ambiguous(ledger, row, SPAN_UNKNOWN);
	book_account(ledger, row, ROW_NOBODY, flags);
	// The rest may yet turn out to be a wait.
	idle_rebase(ledger, account);
}

static void derive_knowledge(struct books *books)
{
	books->knows &= ~(KNOWS_WHOLE_CPUS | KNOWS_BLOCK_KINDS | KNOWS_WAKEUP_WAITS);
	if (!(books->knows & KNOWS_ONLY_TARGET))
		books->knows |= KNOWS_WHOLE_CPUS | KNOWS_BLOCK_KINDS;
	if (books->knows & (KNOWS_WAKEUPS | KNOWS_ONLY_TARGET))
		books->knows |= KNOWS_WAKEUP_WAITS;
}

static void end_period(struct ledger *ledger, bool last)
{
	struct books *books = &ledger->books;
	unsigned flags = last ? SPAN_END_UNSEEN : SPAN_CONTINUES;

	target_find_descendants(ledger);
	for (unsigned id = 0; id < books->cpu_limit; id++)
		if (cpuset_has(&books->cpus, id))
			cut_cpu(ledger, &ledger->cpus[id], flags);
	for (uint32_t row = ROW_FIRST; row < ledger->accounts.count; row++)
		cut_thread(ledger, row, flags);
	stacks_end_period(ledger);
	unsplit_end_period(ledger);
	spans_flush(ledger);

	derive_knowledge(books);
	books->to = MIN(ledger->now, ledger->limit);
	books->last_period = last;
	ledger->status = ledger->options.end_period(ledger->options.context, books);
	ledger->closed |= ledger->status != 0;
}

void window_advance(struct ledger *ledger, uint64_t time)
{
	if (ledger->phase == PHASE_UNOPENED) {
		if (ledger->books.knows & KNOWS_WINDOW)
			return;
		window_open(ledger, time);
	}
	while (time >= ledger->next_edge && !ledger->closed) {
		if (ledger->phase == PHASE_BEFORE) {
			enter_window(ledger);
		} else if (ledger->next_edge > ledger->limit) {
			ledger->phase = PHASE_AFTER;
			ledger->event_counts = ledger->uncounted_events;
			ledger->next_edge = UINT64_MAX;
			forget_pin_strings(ledger);
		} else {
			ledger->now = ledger->next_edge - 1;
			end_period(ledger, false);
			if (ledger->options.forgets)
				forget_end_round(ledger);
			begin_period(ledger, ledger->now);
		}
	}
}

int ledger_finish(struct ledger *ledger, struct error *error)
{
	uint64_t origin = ledger->books.origin;

	if (ledger->status)
		return ledger->status;
	if (ledger->phase == PHASE_UNOPENED)
		return fail(error, ENODATA, "the source ends before its first event");
	if (ledger->phase == PHASE_BEFORE && ledger->options.phase)
		return phases_explain_absence(ledger, error);
	if (ledger->phase == PHASE_BEFORE)
		return fail(
			error, ERANGE,
			"--from and --to select nothing: the source lasts %.9fs, from @%.9f to @%.9f",
			(double)(ledger->now - origin) / NS_PER_S, (double)origin / NS_PER_S,
			(double)ledger->now / NS_PER_S);
	ledger->books.knows |= ledger->books.source->knows;
	end_period(ledger, true);
	return ledger->status;
}
