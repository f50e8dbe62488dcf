// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each event goes to a ledger and into the backlog. The ledger gives the watch its spans, and the
 * backlog a scene for each chapter. It has no periods, since the end of one changes its state.
 *
 *	    chapter   chapter   chapter   chapter   chapter
 *	|---------|---------|---------|---------|-------
 *	          |  <------- last ------>  [== stall ==]-margin-|
 *	          the file                  ^ found              ^ written
 */
#include "cli/flight.h"

#include <stdlib.h>

#include "ledger/ledger.h"
#include "view/units.h"
#include "view/watch.h"

#define CHAPTERS_IN_LAST 8
#define MOST_CHAPTERS 256
#define LONGEST_LOOK_PERIOD (20 * NS_PER_MS)
#define MARGINS_IN_LAST 10
#define LONGEST_MARGIN NS_PER_S
#define LONGEST_PATIENCE (60 * NS_PER_S)

struct flight {
	struct flight_options options;
	struct flight_hooks hooks;
	struct source *source;
	struct ledger *ledger;
	struct backlog *backlog;
	struct watch watch;

	uint64_t margin;   // before and after a stall
	uint64_t patience; // for a stall to end
	uint64_t look_period, memory_span, chapter_length;

	bool is_open, is_closed;
	uint64_t next_chapter, next_look;
	uint64_t asked_at; // 0 unless a signal's file is due
	uint64_t gap_end;  // no stall's file is due before
	uint64_t skipped_before;
};

static uint64_t earlier_by(uint64_t time, uint64_t length)
{
	return time - MIN(time, length);
}

static uint64_t now_of(const struct flight *flight)
{
	return ledger_now(flight->ledger);
}

static bool has_stall(const struct flight *flight)
{
	return flight->watch.state == WATCH_FOLLOWING;
}

static void take_spans(void *context, const struct books *books, const struct span *spans,
		       size_t count)
{
	watch_fold(&((struct flight *)context)->watch, books, spans, count);
}

static void keep(void *context, UNUSED struct keeper *keeper)
{
	selection_end_round(((struct flight *)context)->watch.selection);
}

static void forget(void *context, const struct books *books, uint32_t row)
{
	struct watch *watch = &((struct flight *)context)->watch;

	selection_forget(watch->selection, books, row);
	watch_forget(watch, row);
}

// Only once the source is open do we know what it is.
static void create_ledger(struct flight *flight)
{
	unsigned knows = flight->source->knows;
	bool stacks = knows & KNOWS_STACKS;
	struct ledger_options options = {
		// It tells the end of a block only where that is wanted.
		.span_kinds =
			watch_span_kinds(&flight->watch, knows) | (stacks ? SPANS_OF_BLOCKS : 0),
		.stacks = stacks,
		.take_spans = take_spans,
		.forgets = true,
		.keep = keep,
		.forget = forget,
		.context = flight,
	};

	flight->ledger = ledger_create(flight->source, &options);
}

static void begin_chapter(struct flight *flight)
{
	backlog_begin_scene(flight->backlog, now_of(flight));
	ledger_send_scene(flight->ledger, &flight->source->strings, backlog_add, flight->backlog);
	backlog_end_scene(flight->backlog);
	flight->next_chapter = now_of(flight) + flight->chapter_length;
}

static void look(struct flight *flight)
{
	watch_look(&flight->watch, flight->ledger);
	flight->next_look = now_of(flight) + flight->look_period;
}

// Where the file that is due should begin; UINT64_MAX if none is.
static uint64_t file_start(const struct flight *flight)
{
	const struct stall *stall = &flight->watch.stall;
	uint64_t last = flight->options.last;
	uint64_t start = flight->asked_at ? earlier_by(flight->asked_at, last) : UINT64_MAX;

	if (!has_stall(flight))
		return start;

	uint64_t first = MIN(stall->from, flight->watch.others_from ?: UINT64_MAX);

	return MIN(start, MIN(earlier_by(stall->from + stall->threshold, last),
			      earlier_by(first, flight->margin)));
}

static uint64_t needed_from(const struct flight *flight)
{
	uint64_t from = MIN(file_start(flight), earlier_by(now_of(flight), flight->memory_span));
	uint64_t other = flight->watch.others_from;

	// One that began in the gap may yet outlast it.
	return other ? MIN(from, earlier_by(other, flight->options.last)) : from;
}

static bool file_is_due(const struct flight *flight)
{
	const struct stall *stall = &flight->watch.stall;
	uint64_t now = now_of(flight);

	if (flight->asked_at || !has_stall(flight))
		return flight->asked_at;
	if (now < flight->gap_end)
		return false;
	// How it began says more than how it ends.
	if (backlog_is_losing(flight->backlog, stall->from))
		return true;
	if (stall->goes_on || flight->watch.further_goes_on)
		return now - stall->from - stall->threshold >= flight->patience;
	return now - stall->to >= flight->margin || backlog_is_losing(flight->backlog, stall->to);
}

static void describe_stalls(const struct watch *watch, struct source *notes)
{
	const struct stall *longest = &watch->longest_further;

	stall_to_facts(&watch->stall, notes);
	source_set_number(notes, FACT_FURTHER_STALLS, watch->further);
	if (!longest->to)
		return;
	source_set_number(notes, FACT_LONGEST_FURTHER, stall_length(longest));
	if (longest->tid != TID_UNKNOWN)
		source_set_number(notes, FACT_LONGEST_FURTHER_TID, longest->tid);
}

static void describe_clip(const struct flight *flight, struct clip *clip)
{
	const struct watch *watch = &flight->watch;
	struct source *notes = &clip->notes;

	if (has_stall(flight))
		describe_stalls(watch, notes);
	else
		source_set_text(notes, FACT_TRIGGER, TRIGGER_SIGNAL);
	source_set_number(notes, FACT_SKIPPED_STALLS,
			  watch->skipped - MIN(watch->skipped, flight->skipped_before));
	if (!clip->is_short_of_room)
		return;
	source_set_text(notes, FACT_SHORTENED, "yes");
	source_warn(
		notes,
		"Memory, not time, bounded this file: it holds only %s. Record with a larger --max-memory.",
		say_duration(clip->to - clip->from).text);
}

static void send_file(struct flight *flight)
{
	struct watch *watch = &flight->watch;

	look(flight);
	if (file_start(flight) == UINT64_MAX)
		return;

	struct clip *clip = backlog_clip(flight->backlog, file_start(flight), now_of(flight));

	describe_clip(flight, clip);
	flight->hooks.deliver(flight->hooks.context, clip);
	// A signal neither waits for the gap nor begins one.
	if (has_stall(flight)) {
		flight->gap_end = now_of(flight) + flight->options.min_gap;
		// A stall that is still in the past when the gap ends can wait for its file.
		watch_rest(watch,
			   MAX(now_of(flight), earlier_by(flight->gap_end, flight->options.last)));
	}
	flight->asked_at = 0;
	flight->skipped_before = watch->skipped;
}

// Memory may not hold a stall until the gap ends, and the gap is a promise too.
static void skip_what_cannot_wait(struct flight *flight)
{
	struct watch *watch = &flight->watch;

	if (!has_stall(flight) || now_of(flight) >= flight->gap_end || flight->asked_at ||
	    watch->stall.goes_on || watch->further_goes_on ||
	    !backlog_is_losing(flight->backlog, watch->stall.to))
		return;
	watch->skipped += 1 + watch->further;
	watch_rest(watch, now_of(flight));
}

static void hear_request(struct flight *flight)
{
	if (flight->hooks.was_asked(flight->hooks.context) && !flight->asked_at)
		flight->asked_at = now_of(flight);
}

void flight_attend(struct flight *flight)
{
	const struct flight_hooks *hooks = &flight->hooks;

	if (!flight->is_open || flight->is_closed)
		return;
	hear_request(flight);
	if (now_of(flight) >= flight->next_look || file_is_due(flight))
		look(flight);
	if (file_is_due(flight) && hooks->is_ready(hooks->context)) {
		hooks->take_stock(hooks->context, true);
		send_file(flight);
	}
	skip_what_cannot_wait(flight);
	backlog_trim(flight->backlog, needed_from(flight));
	if (now_of(flight) >= flight->next_chapter || backlog_chapter_is_full(flight->backlog)) {
		hooks->take_stock(hooks->context, false);
		begin_chapter(flight);
	}
}

// How many events there are up to one of this type, itself included; or 0.
static size_t count_through(const struct event *events, size_t count, enum event_type type)
{
	for (size_t i = 0; i < count; i++)
		if (unlikely(events[i].type == type))
			return i + 1;
	return 0;
}

static int take_events(void *context, const struct event *events, size_t count)
{
	struct flight *flight = context;

	if (!flight->ledger)
		create_ledger(flight);
	if (unlikely(!flight->is_open)) {
		size_t before = count_through(events, count, EVENT_WINDOW_OPEN);

		ledger_consume(flight->ledger, events, before ?: count);
		if (!before)
			return 0;
		flight->is_open = true;
		begin_chapter(flight);
		events += before;
		count -= before;
	}
	if (flight->is_closed || !count)
		return 0;
	ledger_consume(flight->ledger, events, count);

	int status = backlog_add(flight->backlog, events, count);

	// Here, as a command may outlast the window by any time.
	flight->is_closed = events[count - 1].type == EVENT_WINDOW_CLOSE;
	if (flight->is_closed && !status) {
		hear_request(flight);
		send_file(flight);
	}
	return status;
}

struct flight *flight_create(const struct flight_options *options, const struct flight_hooks *hooks,
			     struct source *source, struct selection *selection, int32_t own_pid)
{
	struct flight *flight = xcalloc(1, sizeof(*flight));
	uint64_t last = options->last, longest = 0;

	*flight = (struct flight){
		.options = *options,
		.hooks = *hooks,
		.source = source,
		.backlog = backlog_create(source, options->memory),
		.watch = { .selection = selection,
			   .own_pid = own_pid,
			   .has_command = options->has_command },
		.margin = MIN(last / MARGINS_IN_LAST, LONGEST_MARGIN),
		.patience = MIN(last, LONGEST_PATIENCE),
	};
	for (unsigned kind = 0; kind < STALL_KIND_COUNT; kind++) {
		flight->watch.thresholds[kind] = options->thresholds[kind];
		longest = MAX(longest, options->thresholds[kind]);
	}
	flight->look_period = MIN(flight->margin, LONGEST_LOOK_PERIOD);
	// A stall is found up to a look after it has passed its threshold.
	flight->memory_span = MAX(last, longest + flight->margin) + flight->look_period;
	flight->chapter_length = MAX(last / CHAPTERS_IN_LAST, flight->memory_span / MOST_CHAPTERS);
	source->consume = take_events;
	source->context = flight;
	return flight;
}

uint64_t flight_skipped(const struct flight *flight)
{
	return flight->watch.skipped;
}

void flight_check_selection(const struct flight *flight, bool threads_too, struct report *report)
{
	if (!flight->ledger)
		return;
	if (threads_too)
		selection_warn(flight->watch.selection, ledger_books(flight->ledger), report);
	else
		selection_warn_of_cpus(flight->watch.selection, ledger_books(flight->ledger),
				       report);
}

void flight_destroy(struct flight *flight)
{
	ledger_destroy(flight->ledger);
	backlog_destroy(flight->backlog);
	watch_release(&flight->watch);
	free(flight);
}
