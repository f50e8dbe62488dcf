// SPDX-License-Identifier: GPL-2.0-or-later
// The ledger's events as Perfetto's own ftrace events, so that its viewer builds its usual tracks.
#include <errno.h>

#include "base/cleanup.h"
#include "output/export/perfetto/state.h"

#define DEFAULT_PRIORITY 120
#define CLONE_THREAD_FLAG 0x10000
// Perfetto has tracks for devices' interrupts only, so the others get numbers above theirs.
#define OTHER_IRQ_BASE 1000000
#define NMI_IRQ (OTHER_IRQ_BASE * HANDLER_KIND_COUNT)

static const char *name_of(struct export *export, const struct books *books, uint32_t row)
{
	if (row == ROW_IDLE)
		return "swapper";
	return related_may_name(&export->related, books, row)
		       ? perfetto_text(export->state, books, books->threads.items[row].name)
		       : "";
}

static int priority_of(const struct books *books, uint32_t row)
{
	int priority = books->threads.items[row].priority;

	return priority == PRIORITY_UNKNOWN ? DEFAULT_PRIORITY : priority;
}

static const char *occupant_name(struct export *export, const struct books *books,
				 struct occupant occupant)
{
	return occupant.tid >= STAND_IN_TID_BASE ? "[unknown]"
						 : name_of(export, books, occupant.row);
}

void perfetto_put_switch(struct export *export, const struct books *books, unsigned cpu,
			 struct occupant leaver, enum task_state state, struct occupant next)
{
	// The kernel's values from 4.20 on. No reader knows a meaning for the one that stands for
	// ours.
	static const uint16_t states[TASK_STATE_COUNT] = {
		[TASK_PREEMPTED] = 256,    [TASK_SLEEPING] = 1,
		[TASK_IDLE] = 128,         [TASK_UNINTERRUPTIBLE] = 2,
		[TASK_IOWAIT] = 2,         [TASK_STOPPED] = 4,
		[TASK_TRACED] = 8,         [TASK_PARKED] = 64,
		[TASK_DEAD] = 16,          [TASK_ZOMBIE] = 32,
		[TASK_UNDECODED] = 0xffff, [TASK_PREEMPTED_OR_IDLE] = 0xffff,
	};
	struct perfetto *perfetto = export->state;

	put_text(&perfetto->payload, 1, occupant_name(export, books, leaver));
	put_number(&perfetto->payload, 2, leaver.tid);
	put_number(&perfetto->payload, 3, priority_of(books, leaver.row));
	put_number(&perfetto->payload, 4, states[state]);
	put_text(&perfetto->payload, 5, occupant_name(export, books, next));
	put_number(&perfetto->payload, 6, next.tid);
	put_number(&perfetto->payload, 7, priority_of(books, next.row));

	perfetto->threads.items[leaver.row] = (struct shown_thread){
		.is_runnable = !states[state] || state == TASK_PREEMPTED,
		.has_left = true,
		.left_cpu = cpu,
	};
	perfetto->threads.items[next.row].is_runnable = true;
	perfetto->cpus.items[cpu].shown = next;
	perfetto->cpus.items[cpu].is_shown = true;
}

static void add_switch(struct export *export, const struct books *books, const struct span *span)
{
	const struct cpu_stream *stream =
		&((struct perfetto *)export->state)->cpus.items[span->cpu];
	const struct event *event = span->event;
	struct occupant leaver = { stream->leaver, event->current };

	if (unlikely(event->current == TID_UNKNOWN || event->sched_switch.next == TID_UNKNOWN))
		export->status = fail(
			&export->error, ENOTSUP,
			"Perfetto needs both threads of every switch, and this source shows only the target's. "
			"Record as root, on all CPUs, or use --format html.");
	if (unlikely(stream->shown.tid != leaver.tid))
		perfetto_infer_switch(export, books, span->cpu, span->to, leaver);
	perfetto_put_switch(export, books, span->cpu, leaver, event->sched_switch.state,
			    (struct occupant){ span->row, event->sched_switch.next });
	perfetto_add_event(export, span->cpu, span->to, leaver.tid, FTRACE_SWITCH);
}

// sched_waking, sched_wakeup and sched_migrate_task have these in the same places.
void perfetto_put_queueing(struct export *export, const struct books *books, uint32_t row,
			   int32_t tid, unsigned cpu)
{
	struct line *payload = &((struct perfetto *)export->state)->payload;

	put_text(payload, 1, name_of(export, books, row));
	put_number(payload, 2, tid);
	put_number(payload, 3, priority_of(books, row));
	if (cpu != CPU_UNKNOWN)
		put_number(payload, 5, cpu);
}

static unsigned put_handler(struct perfetto *perfetto, const struct books *books,
			    const struct event *event)
{
	bool enters = event->type == EVENT_HANDLER_ENTRY;

	if (event->handler.kind == HANDLER_SOFTIRQ) {
		put_number(&perfetto->payload, 1, event->handler.number);
		return enters ? FTRACE_SOFTIRQ_ENTRY : FTRACE_SOFTIRQ_EXIT;
	}
	put_number(&perfetto->payload, 1,
		   (int32_t)(event->handler.kind * OTHER_IRQ_BASE + event->handler.number));
	if (enters)
		put_text(&perfetto->payload, 2,
			 perfetto_text(perfetto, books, event->handler.name));
	else
		put_number(&perfetto->payload, 2, 1); // handled
	return enters ? FTRACE_IRQ_ENTRY : FTRACE_IRQ_EXIT;
}

static void track_handler(struct cpu_stream *stream, const struct event *event)
{
	if (event->type == EVENT_HANDLER_EXIT) {
		stream->depth -= stream->depth > 0;
	} else if (stream->depth < OPEN_HANDLER_LIMIT) {
		stream->exits[stream->depth] = *event;
		stream->exits[stream->depth++].type = EVENT_HANDLER_EXIT;
	}
}

void perfetto_close_handlers(struct export *export, const struct books *books, unsigned cpu,
			     uint64_t time, int32_t tid)
{
	struct perfetto *perfetto = export->state;
	struct cpu_stream *stream = &perfetto->cpus.items[cpu];

	while (stream->depth)
		perfetto_add_event(export, cpu, time, tid,
				   put_handler(perfetto, books, &stream->exits[--stream->depth]));
}

static void add_nmi(struct export *export, const struct span *span, int32_t current)
{
	struct perfetto *perfetto = export->state;
	uint64_t room = span->to - perfetto->cpus.items[span->cpu].latest;

	put_number(&perfetto->payload, 1, NMI_IRQ);
	put_text(&perfetto->payload, 2, "NMI");
	perfetto_add_event(export, span->cpu, span->to - MIN(span->event->nmi.duration, room),
			   current, FTRACE_IRQ_ENTRY);
	put_number(&perfetto->payload, 1, NMI_IRQ);
	put_number(&perfetto->payload, 2, 1); // handled
	perfetto_add_event(export, span->cpu, span->to, current, FTRACE_IRQ_EXIT);
}

static void hold_fork(struct perfetto *perfetto, const struct span *span, int32_t current)
{
	struct held_fork *fork = &perfetto->cpus.items[span->cpu].fork;

	*fork = (struct held_fork){ *span->event, span->row, span->subject };
	perfetto->threads.items[span->subject].is_runnable = true;
	fork->event.time = span->to;
	fork->event.current = current != TID_UNKNOWN ? current : span->event->fork.parent;
}

void perfetto_add_fork(struct export *export, const struct books *books, struct held_fork *fork)
{
	struct line *payload = &((struct perfetto *)export->state)->payload;
	const struct event *event = &fork->event;
	const char *name = name_of(export, books, fork->child);
	int32_t pid = books->threads.items[fork->child].kernel_pid;

	// Perfetto starts a process for each of these that lacks the flag. It ignores the other
	// two.
	if (pid != TID_UNKNOWN) {
		put_number(payload, 1, event->tid);
		put_text(payload, 2, name);
		put_number(payload, 3, pid != event->tid ? CLONE_THREAD_FLAG : 0);
		perfetto_add_event(export, event->cpu, event->time, event->current,
				   FTRACE_NEW_TASK);
	} else {
		perfetto_infer_birth(export, books, fork);
	}
	put_text(payload, 1, name_of(export, books, fork->parent));
	put_number(payload, 2, event->current);
	put_text(payload, 3, name);
	put_number(payload, 4, event->tid);
	perfetto_add_event(export, event->cpu, event->time, event->current, FTRACE_FORK);
	if (event->fork.cpu != CPU_UNKNOWN) {
		perfetto_put_queueing(export, books, fork->child, event->tid, event->fork.cpu);
		perfetto_add_event(export, event->cpu, event->time, event->current,
				   FTRACE_WAKEUP_NEW);
	}
	fork->child = ROW_NOBODY;
}

// Perfetto takes an event's pid for the waker. Its flags, which could deny that, have no place in
// this form, so a thread that only happened to be running is left out.
static int32_t waker_tid(const struct span *span, int32_t current)
{
	bool is_waker = actor_is_row(span->cause) && span->cause >= ROW_FIRST;

	return is_waker || current == TID_IDLE ? current : TID_UNKNOWN;
}

static bool ends_last_block(const struct perfetto *perfetto, const struct span *span)
{
	return perfetto->last_block.row == span->subject && perfetto->last_block.to == span->to;
}

// Only sched_waking makes a thread runnable in Perfetto, so it stands in where a source has none.
static unsigned type_of_wakeup(struct perfetto *perfetto, const struct books *books,
			       const struct span *span)
{
	if (span->event->type == EVENT_WAKING) {
		perfetto->has_waking = true;
		return FTRACE_WAKING;
	}
	if (perfetto->has_waking || books->knows & KNOWS_DELIVERY)
		return FTRACE_WAKEUP;
	return ends_last_block(perfetto, span) ? FTRACE_WAKING : FTRACE_WAKEUP;
}

// As Android's kernels do it: after the wake-up from D, say whether that was I/O.
static void add_blocked_reason(struct export *export, const struct books *books,
			       const struct span *span, int32_t current)
{
	struct perfetto *perfetto = export->state;
	const struct span *block = &perfetto->last_block;

	if (!(books->knows & KNOWS_IOWAIT) || !ends_last_block(perfetto, span) ||
	    (block->kind != SPAN_IO && block->kind != SPAN_UNINTERRUPTIBLE))
		return;
	put_number(&perfetto->payload, 1, span->event->tid);
	put_number(&perfetto->payload, 3, block->kind == SPAN_IO);
	perfetto_add_event(export, span->cpu, span->to, current, FTRACE_BLOCKED_REASON);
}

void perfetto_add_line(struct export *export, unsigned cpu, uint64_t time, int32_t tid,
		       const char *line)
{
	put_text(&((struct perfetto *)export->state)->payload, 2, line);
	perfetto_add_event(export, cpu, time, tid, FTRACE_PRINT);
}

static void add_marker(struct export *export, const struct books *books, const struct span *span,
		       int32_t current)
{
	const struct event *event = span->event;
	const struct thread *thread = &books->threads.items[span->row];
	int32_t pid = thread->kernel_pid != TID_UNKNOWN ? thread->kernel_pid : current;
	static const char letters[] = {
		[MARKER_BEGIN] = 'B', [MARKER_END] = 'E', [MARKER_ENTER] = 'I'
	};
	AUTO_FREE char *line = xasprintf("%c|%d|%s\n", letters[event->marker.kind], pid,
					 perfetto_text(export->state, books, event->marker.name));

	// They are a program's own words, which an outsider's are not ours to pass on.
	if (related_is_subject(&export->related, books, span->row))
		perfetto_add_line(export, span->cpu, span->to, current, line);
}

void perfetto_take_event(struct export *export, const struct books *books, const struct span *span)
{
	struct perfetto *perfetto = export->state;
	const struct event *event = span->event;
	int32_t current = event->current != TID_UNKNOWN
				  ? event->current
				  : books->threads.items[span->row].kernel_tid;
	unsigned type;

	switch (event->type) {
	case EVENT_SWITCH:
		add_switch(export, books, span);
		return;
	case EVENT_WAKING:
	case EVENT_WAKEUP:
		type = type_of_wakeup(perfetto, books, span);
		perfetto->threads.items[span->subject].is_runnable |= type == FTRACE_WAKING;
		perfetto_put_queueing(export, books, span->subject, event->tid, event->wake.cpu);
		perfetto_add_event(export, span->cpu, span->to, waker_tid(span, current), type);
		add_blocked_reason(export, books, span, current);
		return;
	case EVENT_MIGRATE:
		perfetto_put_queueing(export, books, span->subject, event->tid, event->migrate.cpu);
		type = FTRACE_MIGRATE;
		break;
	case EVENT_FORK:
		hold_fork(perfetto, span, current);
		return;
	case EVENT_EXEC:
		if (event->exec.tid != event->exec.old_tid && span->subject == span->row)
			perfetto_infer_switch(export, books, span->cpu, span->to,
					      (struct occupant){ span->row, event->exec.tid });
		put_number(&perfetto->payload, 2, event->exec.tid);
		put_number(&perfetto->payload, 3, event->exec.old_tid);
		type = FTRACE_EXEC;
		break;
	case EVENT_EXIT:
		put_text(&perfetto->payload, 1, name_of(export, books, span->subject));
		put_number(&perfetto->payload, 2, event->tid);
		type = FTRACE_EXIT;
		break;
	case EVENT_NMI:
		add_nmi(export, span, current);
		return;
	case EVENT_MARKER:
		add_marker(export, books, span, current);
		return;
	default:
		track_handler(&perfetto->cpus.items[span->cpu], event);
		type = put_handler(perfetto, books, event);
	}
	perfetto_add_event(export, span->cpu, span->to, current, type);
}
