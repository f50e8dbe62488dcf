// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Perfetto knows who runs only from a switch to that thread, and who waits only from a sched_waking
 * that finds it off its CPU. We follow what it will believe, and add the events that it lacks:
 *
 *   the first turn on a CPU     a switch from the idle task
 *   a gap                       a switch to a stand-in, and one back
 *   a tid that exec changed     a switch from the old tid to the new
 *   a fork of unknown kind      the end of whoever had the tid before, and a sched_waking
 *   a wake-up that came early   a sched_waking as the thread leaves its CPU
 *   I/O that has not ended      the sched_blocked_reason that its wake-up would bring
 */
#include "output/export/perfetto/state.h"

static enum task_state state_when_replaced(struct occupant leaver, struct occupant next)
{
	if (leaver.row == ROW_NOBODY)
		return TASK_IDLE;
	if (leaver.row == ROW_IDLE)
		return TASK_RUNNABLE;
	return leaver.row == next.row ? TASK_DEAD : TASK_UNDECODED;
}

void perfetto_infer_switch(struct export *export, const struct books *books, unsigned cpu,
			   uint64_t time, struct occupant next)
{
	struct perfetto *perfetto = export->state;
	struct cpu_stream *stream = &perfetto->cpus.items[cpu];
	struct occupant leaver = stream->shown;

	if (stream->is_shown && leaver.tid == next.tid)
		return;
	if (!stream->is_shown)
		leaver = (struct occupant){ ROW_IDLE, TID_IDLE };
	perfetto_put_switch(export, books, cpu, leaver, state_when_replaced(leaver, next), next);
	perfetto_add_inferred(export, cpu, time, leaver.tid, FTRACE_SWITCH);
}

void perfetto_infer_gap(struct export *export, const struct books *books, const struct span *gap)
{
	const struct perfetto *perfetto = export->state;

	if (perfetto->cpus.items[gap->cpu].is_shown && gap->to > gap->from)
		perfetto_infer_switch(
			export, books, gap->cpu, gap->from,
			(struct occupant){ ROW_NOBODY, STAND_IN_TID_BASE + gap->cpu });
}

void perfetto_infer_birth(struct export *export, const struct books *books,
			  const struct held_fork *fork)
{
	const struct event *event = &fork->event;

	put_number(&((struct perfetto *)export->state)->payload, 2, event->tid);
	perfetto_add_inferred(export, event->cpu, event->time, event->current, FTRACE_FREE);
	perfetto_put_queueing(export, books, fork->child, event->tid, event->fork.cpu);
	perfetto_add_inferred(export, event->cpu, event->time, event->current, FTRACE_WAKING);
}

void perfetto_infer_reason(struct export *export, const struct books *books,
			   const struct span *block)
{
	struct perfetto *perfetto = export->state;
	const struct shown_thread *shown = &perfetto->threads.items[block->row];
	int32_t tid = books->threads.items[block->row].kernel_tid;

	if (block->kind != SPAN_IO || !shown->has_left)
		return;
	put_number(&perfetto->payload, 1, tid);
	put_number(&perfetto->payload, 3, true);
	perfetto_add_inferred(export, shown->left_cpu, block->from, tid, FTRACE_BLOCKED_REASON);
}

void perfetto_infer_waking(struct export *export, const struct books *books,
			   const struct span *wait)
{
	struct perfetto *perfetto = export->state;
	struct shown_thread *shown = &perfetto->threads.items[wait->row];
	// Events of one time keep their order only within a CPU, and this must follow the switch.
	unsigned cpu = shown->has_left ? shown->left_cpu : wait->cpu;
	bool has_waker = actor_is_row(wait->cause) && wait->cause != ROW_NOBODY;

	if (wait->to == wait->from || cpu == CPU_UNKNOWN)
		return;
	shown->is_runnable = true;
	perfetto_put_queueing(export, books, wait->row, books->threads.items[wait->row].kernel_tid,
			      wait->cpu);
	perfetto_add_inferred(export, cpu, wait->from,
			      has_waker ? books->threads.items[wait->cause].kernel_tid
					: TID_UNKNOWN,
			      FTRACE_WAKING);
}
