// SPDX-License-Identifier: GPL-2.0-or-later
// Takes events, keeps the clock, and hands each event to the file that knows its rules.
#include <stdlib.h>

#include "ledger/booking.h"

// One event books only a few spans of its CPU.
#define SPANS_BETWEEN_CUTS (WAIT_OVERLAP_LIMIT - 32)

#define ROUND_NS NS_PER_S // without an interval

struct ledger *ledger_create(const struct source *source, const struct ledger_options *options)
{
	struct ledger *ledger = xcalloc(1, sizeof(*ledger));

	ledger->books.source = source;
	ledger->books.forgets = options->forgets;
	ledger->options = *options;
	ledger->round = 1;
	ledger->holder = (struct intern_holder){ .keep = forget_hold_strings, .context = ledger };
	intern_add_holder(&source->strings, &ledger->holder);
	ledger->limit = UINT64_MAX;
	ledger->next_span = ledger->spans;
	ledger->event_counts = ledger->uncounted_events;
	ledger->cpus = xcalloc(CPU_LIMIT, sizeof(*ledger->cpus));
	ledger->target.elders = xcalloc(TID_LIMIT / 8, 1);
	vector_grow(&ledger->idle_groups, 1);
	rows_create(ledger);
	if (options->target_pid || options->target_cgroup)
		target_set(ledger, options->target_pid, options->target_cgroup);
	return ledger;
}

void ledger_destroy(struct ledger *ledger)
{
	if (!ledger)
		return;
	idle_release(ledger);
	scene_release(ledger);
	for (unsigned id = 0; id < ledger->books.cpu_limit; id++)
		free(ledger->cpus[id].throttled_groups.items);
	free(ledger->mark_of_string.items);
	free(ledger->books.marks.items);
	free(ledger->cpus);
	free(ledger->target.elders);
	rows_release(ledger);
	intern_remove_holder(&ledger->holder);
	free(ledger->round_of_string.items);
	free(ledger->last_blocks.items);
	free(ledger->unsplit.items);
	free(ledger);
}

static struct cpu *add_cpu(struct ledger *ledger, unsigned id)
{
	struct cpu *cpu = &ledger->cpus[id];

	if (!cpuset_has(&ledger->books.cpus, id)) {
		cpuset_add(&ledger->books.cpus, id);
		ledger->books.cpu_limit = MAX(ledger->books.cpu_limit, id + 1);
		cpu->id = id;
		cpu->tid = TID_UNKNOWN;
		cpu->last_switch.time = UINT64_MAX;
		cpu->turn = (struct open_turn){ .wait_before = WAIT_UNKNOWN,
						.flags = SPAN_START_UNSEEN };
	}
	return cpu;
}

// For a CPU whose thread we do not know, or have reason to doubt.
static void resume_cpu(struct ledger *ledger, struct cpu *cpu, const struct event *event)
{
	add_cpu(ledger, event->cpu);
	if (cpu->displaced)
		cpu_settle_displaced(ledger, cpu, event);
	cpu->in_gap = false;
	cpu->loss_before_window = 0;
	if (event->type != EVENT_SWITCH && event->current != TID_UNKNOWN &&
	    !(cpu->ghost && event->current == cpu->ghost_tid))
		cpu_name_thread(ledger, cpu, event->current);
}

static void on_exit_begun(struct ledger *ledger, const struct cpu *cpu, const struct event *event)
{
	uint32_t row = row_of(ledger, event->tid);

	if (row == cpu->row && row >= ROW_FIRST)
		account_of(ledger, row)->exiting = true;
}

static void on_cpu_event(struct ledger *ledger, const struct event *event)
{
	struct cpu *cpu = &ledger->cpus[event->cpu];

	// First, because the event's own pid is already the new one.
	if (unlikely(event->type == EVENT_EXEC))
		on_exec(ledger, event);
	if (unlikely(cpu->doubted_at))
		cpu_settle_doubt(ledger, cpu);
	if (unlikely(cpu->row == ROW_NOBODY || cpu->displaced))
		resume_cpu(ledger, cpu, event);

	uint32_t being_woken = ROW_NOBODY;

	switch (__builtin_expect(event->type, EVENT_SWITCH)) {
	case EVENT_SWITCH:
		on_switch(ledger, cpu, event);
		if (unlikely(ledger->books.knows & KNOWS_ONLY_TARGET))
			unsplit_note_turn(ledger, cpu);
		break;
	case EVENT_WAKING:
		being_woken = on_waking(ledger, event);
		break;
	case EVENT_WAKEUP:
		on_wakeup(ledger, event);
		break;
	case EVENT_MIGRATE:
		on_migrate(ledger, cpu, event);
		break;
	case EVENT_FORK:
		on_fork(ledger, event);
		break;
	case EVENT_EXIT:
		on_exit_begun(ledger, cpu, event);
		break;
	case EVENT_HANDLER_ENTRY:
		on_handler_entry(ledger, cpu, event);
		break;
	case EVENT_HANDLER_EXIT:
		on_handler_exit(ledger, cpu, event);
		break;
	case EVENT_NMI:
		on_nmi(ledger, cpu, event);
		// fall through
	case EVENT_SEEN:
	case EVENT_REQUEST:
		being_woken = cpu->being_woken;
		break;
	case EVENT_THROTTLE:
		on_throttle(ledger, event);
		break;
	case EVENT_MARKER:
		on_marker(ledger, cpu, event);
		break;
	case EVENT_BLIND:
		cpu_blind(ledger, cpu);
		break;
	default:
		break;
	}
	if (unlikely(ledger->options.event_types & BIT(event->type)))
		note_event(ledger, cpu, event);
	cpu->being_woken = being_woken;
	cpu->last_event = ledger->now;
	if (unlikely(cpu->spans_since_cut >= SPANS_BETWEEN_CUTS))
		book_waiters(ledger, cpu);
}

static void on_other_event(struct ledger *ledger, const struct event *event)
{
	string_in_use(ledger, event_passing_string(event));
	switch (event->type) {
	case EVENT_WATERMARK:
		break;
	case EVENT_WINDOW_OPEN:
		if (ledger->phase == PHASE_UNOPENED)
			scene_open_window(ledger);
		break;
	case EVENT_WINDOW_CLOSE:
		ledger->closed = true;
		break;
	case EVENT_PRESENT:
		on_present(ledger, event);
		break;
	case EVENT_UNSEEN_SWITCHES:
		if (ledger->phase == PHASE_INSIDE && event->tid != TID_IDLE)
			book_tally(ledger, row_of(ledger, event->tid), event->unseen.voluntary,
				   event->unseen.involuntary);
		break;
	case EVENT_UNSEEN_FORK:
		on_unseen_fork(ledger, event);
		break;
	case EVENT_COUNTER:
		on_counter(ledger, event);
		break;
	case EVENT_STACK:
		on_stack(ledger, event);
		break;
	case EVENT_LOTTERY:
		ledger->stack_quantum = event->lottery.quantum;
		break;
	case EVENT_WAIT_TOTAL:
		on_wait_total(ledger, event);
		break;
	case EVENT_LOST:
		if (event->cpu != CPU_UNKNOWN)
			add_cpu(ledger, event->cpu);
		on_lost(ledger, event);
		break;
	case EVENT_CPU:
		add_cpu(ledger, event->cpu);
		break;
	case EVENT_SCENE:
		on_scene(ledger, event);
		break;
	case EVENT_TARGET:
		ledger->target.cgroup_string = event->target.cgroup;
		if (!ledger->options.target_pid && !ledger->options.target_cgroup)
			target_set(
				ledger, MAX(event->target.pid, 0),
				intern_text(&ledger->books.source->strings, event->target.cgroup));
		break;
	default:
		on_description(ledger, event);
	}
}

static void advance(struct ledger *ledger, uint64_t time)
{
	if (unlikely(time >= ledger->next_edge))
		window_advance(ledger, time);
	if (unlikely(ledger->closed))
		return;
	if (likely(time >= ledger->now))
		ledger->now = time;
	else if (ledger->phase == PHASE_INSIDE)
		ledger->books.clamped_times++;
}

// A payload that starts with no tid costs only a needless fetch.
static void prefetch_accounts(const struct ledger *ledger, const struct event *events, size_t count)
{
	for (size_t i = 0; i < count; i++)
		__builtin_prefetch(&ledger->row_of_tid[events[i].words[0] % TID_LIMIT]);
	for (size_t i = 0; i < count; i++) {
		uint32_t row = ledger->row_of_tid[events[i].words[0] % TID_LIMIT];

		__builtin_prefetch(account_of(ledger, row));
		__builtin_prefetch(&account_of(ledger, row)->suspended);
		__builtin_prefetch(thread_of(ledger, row));
	}
}

int ledger_consume(void *context, const struct event *events, size_t count)
{
	struct ledger *ledger = context;

	ledger->books.knows |= ledger->books.source->knows;
	if (ledger->accounts.count > CACHED_ROWS)
		prefetch_accounts(ledger, events, count);
	for (const struct event *event = events; event < events + count; event++) {
		if (likely(event_is_timed(event->type)))
			advance(ledger, event->time);
		if (unlikely(ledger->closed))
			break;
		ledger->event_counts[event->type]++;
		if (likely(event_is_on_cpu(event->type)))
			on_cpu_event(ledger, event);
		else
			on_other_event(ledger, event);
	}
	spans_flush(ledger);
	// No interval ends outside the window.
	if (ledger->options.forgets &&
	    (!ledger->options.interval || ledger->phase == PHASE_BEFORE ||
	     ledger->phase == PHASE_AFTER) &&
	    ledger->now - ledger->round_began >= ROUND_NS)
		forget_end_round(ledger);
	return ledger->status;
}
