// SPDX-License-Identifier: GPL-2.0-or-later
// The view `noise`: what interrupts a program or a CPU, and why. docs/views.md has its rules.
#include <assert.h>

#include "base/cleanup.h"
#include "view/noise/columns.h"
#include "view/noise/survey.h"

#define WORST_KEPT 5 // unless --top asks for more
#define WORST_LIMIT 1000

static struct noise_cpu *add_cpu(struct noise *noise, unsigned id)
{
	struct noise_cpu *cpu = noise->cpus.items[id] = xcalloc(1, sizeof(*cpu));
	struct cpuset nohz_full;

	cpu->id = cpu->home.cpu = id;
	cpu->start = cpu->end = cpu->vacant_from = cpu->tick.since = noise->books->from;
	fact_cpus(noise->books->source, SETUP_NOHZ_FULL, &nohz_full);
	cpu->tick.is_known = source_fact(noise->books->source, SETUP_NOHZ_FULL);
	cpu->tick.full = cpuset_has(&nohz_full, id);
	cpu->selected = selection_has_cpu(noise->request->selection, id);
	return cpu;
}

static inline struct noise_cpu *cpu_of(struct noise *noise, unsigned id)
{
	return noise->cpus.items[id] ?: add_cpu(noise, id);
}

static void catch_up(struct noise *noise, const struct books *books)
{
	if (!noise->books)
		noise->by_thread = !selection_has_all_threads(noise->request->selection, books);
	noise->books = books;
	vector_grow(&noise->cpus, books->cpu_limit);
	vector_grow(&noise->threads, books->threads.count);
}

static inline void take_waker(struct noise *noise, const struct span *wait)
{
	struct noise_thread *thread = &noise->threads.items[wait->row];

	thread->waker =
		thread->waker_actor == wait->cause ? thread->next_waker : (struct origin){ 0 };
	if (!(wait->flags & SPAN_CONTINUES))
		thread->waker_actor = ROW_NOBODY;
}

static inline void follow_thread(struct noise *noise, struct noise_cpu *cpu,
				 const struct span *span)
{
	if (span->row < ROW_FIRST)
		return;
	if (!noise->by_thread || noise_selects(noise, span->row))
		episodes_add_span(noise, cpu && cpu->selected ? cpu : NULL, span);
	else if (unlikely(noise->threads.items[span->row].episode.ns))
		episodes_add_span(noise, NULL, span);
}

static void prefetch_threads(const struct noise *noise, const struct span *spans, size_t count)
{
	for (const struct span *span = spans; span < spans + count; span++) {
		uint32_t row =
			span->kind == SPAN_EVENT && span->subject ? span->subject : span->row;

		__builtin_prefetch(&noise->threads.items[row]);
		__builtin_prefetch(&noise->threads.items[row].episode);
		__builtin_prefetch(&noise->books->threads.items[span->row].name);
	}
}

static void fold(void *state, const struct books *books, const struct span *spans, size_t count)
{
	struct noise *noise = state;

	if (books->knows & KNOWS_ONLY_TARGET)
		return;
	catch_up(noise, books);
	if (noise->threads.count > CACHED_ROWS)
		prefetch_threads(noise, spans, count);
	for (const struct span *span = spans; span < spans + count; span++) {
		struct noise_cpu *cpu = span->cpu != CPU_UNKNOWN ? cpu_of(noise, span->cpu) : NULL;

		switch (span->kind) {
		case SPAN_EVENT:
			pieces_add_event(noise, cpu, span);
			break;
		case SPAN_TURN:
			pieces_end_turn(noise, cpu, span);
			if (!span->involuntary && !(span->flags & SPAN_END_UNSEEN))
				episodes_end_turn(noise, span->row);
			break;
		case SPAN_WAKEUP_WAIT:
			take_waker(noise, span);
			// fall through
		case SPAN_PREEMPT_WAIT:
			follow_thread(noise, cpu, span);
			break;
		case SPAN_UNKNOWN:
		case SPAN_THROTTLED:
			follow_thread(noise, NULL, span);
			break;
		default:
			assert(cpu);
			pieces_add_span(noise, cpu, span);
			if (!noise->by_thread && cpu->selected)
				episodes_add_cpu_span(noise, cpu, span);
			follow_thread(noise, cpu, span);
		}
	}
}

static void report_view(void *state, const struct books *books, struct report *report)
{
	struct noise *noise = state;
	CLEANUP(survey_release) struct survey survey = { noise, books, report };

	if (books->knows & KNOWS_ONLY_TARGET) {
		report->failure =
			"noise needs to see interrupts and other threads, and a recording without root does not. Record with sudo.";
		return;
	}
	catch_up(noise, books);
	episodes_end_period(noise);
	vector_each (cpu, &noise->cpus) {
		if (!*cpu)
			continue;
		sources_end_period(noise, *cpu);
		tick_end_period(&(*cpu)->tick, books->to, noise_sees_ticks(noise));
	}
	survey_take(&survey);
	survey_report_tables(&survey);
	survey_report_findings(&survey);
	if (books->last_period) {
		survey_report_setup(&survey);
		survey_report_lacks(&survey);
	}
	if (noise->short_of_room)
		report_warn(report, "There are too many different causes: the later ones are "
				    "counted, but not named.");
	if (noise->request->max_noise)
		survey_report_limit(&survey);
}

static void reset(void *state)
{
	struct noise *noise = state;

	HASH_FREE_ALL(noise->sources);
	noise->task_sources = noise->interrupt_sources = 0;
	noise->short_of_room = false;
	noise->guest_count = noise->most_crowd_ns = 0;
	vector_each (thread, &noise->threads) {
		thread->guest = NULL;
		thread->guest_cpus = thread->crowd_ns = 0;
	}
	vector_each (held, &noise->cpus) {
		struct noise_cpu *cpu = *held;

		if (!cpu)
			continue;
		for (struct guest *guest = cpu->guests; guest; guest = guest->hh.next)
			free(guest->worst.items);
		HASH_FREE_ALL(cpu->guests);
		cpu->guests_kept = 0;
		free(cpu->home.worst.items);
		cpu->home = (struct guest){ .cpu = cpu->id };
		cpu->crowd = (struct guest){ 0 };
		cpu->quiet_for = cpu->quiet_for == &cpu->home ? &cpu->home : NULL;
		cpu->quiet_from = cpu->vacant_from = cpu->end;
		cpu->wanted = false;
		cpu->wakeup_ns = cpu->unknown_ns = 0;
		tick_begin_period(&cpu->tick, cpu->end);
	}
}

// An interruption that goes on is named from its start, which is no earlier than `since`.
static void keep_for_cpu(const struct noise_cpu *cpu, uint64_t since, struct keeper *keeper)
{
	keep_actor(keeper, cpu->row);
	for (unsigned level = 0; level < LEVEL_COUNT; level++)
		keep_origin(keeper, &cpu->open[level].label.origin);
	if (cpu->busy.ns)
		since = MIN(since, cpu->busy.arrived);
	for (size_t i = pieces_find(cpu, since); i < cpu->pieces.count; i++)
		keep_string(keeper, cpu->pieces.items[i].label.name);
}

static void keep(void *state, struct keeper *keeper)
{
	struct noise *noise = state;
	uint64_t since = UINT64_MAX;

	noise->roles.by_string.count = 0;
	requests_keep(&noise->requests, keeper);
	vector_each (thread, &noise->threads) {
		// Two that have ended could keep each other for ever.
		if (noise->books->threads.items[thread - noise->threads.items].ended == STILL_ALIVE)
			keep_actor(keeper, thread->waker_actor);
		keep_origin(keeper, &thread->waker);
		keep_origin(keeper, &thread->next_waker);
		if (thread->episode.ns)
			since = MIN(since, thread->episode.arrived);
	}
	vector_each (cpu, &noise->cpus)
		if (*cpu)
			keep_for_cpu(*cpu, since, keeper);
}

static void forget(void *state, uint32_t row)
{
	struct noise *noise = state;

	if (row < noise->threads.count)
		noise->threads.items[row] = (struct noise_thread){ 0 };
}

static void *create(const struct view_request *request)
{
	struct noise *noise = xcalloc(1, sizeof(*noise));

	noise->request = request;
	noise->judged_rank = RANK_SHARED;
	noise->worst_room = MIN(MAX(request->top, WORST_KEPT), WORST_LIMIT);
	return noise;
}

static void destroy(void *state)
{
	struct noise *noise = state;

	reset(noise);
	vector_each (cpu, &noise->cpus) {
		if (!*cpu)
			continue;
		free((*cpu)->pieces.items);
		free((*cpu)->waits.items);
		free(*cpu);
	}
	requests_release(&noise->requests);
	free(noise->roles.by_string.items);
	free(noise->cpus.items);
	free(noise->threads.items);
	free(noise);
}

const struct view noise_view = {
	.name = "noise",
	.help = "what interrupts a program or a CPU, and why",
	.tables = { &noise_table, &noise_cpu_table, &noise_worst_table, &noise_tick_table,
		    &finding_table },
	.options = TAKES_FILTERS | TAKES_MAX_NOISE,
	.span_kinds = SPANS_OF_CPUS | SPANS_OF_WAITS | BIT(SPAN_THROTTLED) | BIT(SPAN_UNKNOWN) |
		      BIT(SPAN_TURN) | BIT(SPAN_EVENT),
	.event_types = BIT(EVENT_WAKING) | BIT(EVENT_WAKEUP) | BIT(EVENT_FORK) |
		       BIT(EVENT_HANDLER_ENTRY) | BIT(EVENT_CALL) | BIT(EVENT_RETURN) |
		       BIT(EVENT_REQUEST) | BIT(EVENT_TICK_STOP),
	.wait_detail = true,
	.needs_bpf = true,
	.create = create,
	.fold = fold,
	.report = report_view,
	.reset = reset,
	.keep = keep,
	.forget = forget,
	.destroy = destroy,
};
