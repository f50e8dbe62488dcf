// SPDX-License-Identifier: GPL-2.0-or-later
// The view `threads`: each thread's wall time, in its parts.
#include <linux/sched.h>

#include "base/cleanup.h"
#include "view/groups.h"
#include "view/totals.h"
#include "view/units.h"

enum {
	WALL = GROUP_COLUMN_COUNT,
	RUNNING,
	HARDIRQ,
	SOFTIRQ,
	IRQ,
	WAKEUP_WAIT,
	PREEMPT_WAIT,
	WAITING,
	THROTTLED,
	SLEEP,
	IO,
	UNINTERRUPTIBLE,
	STOPPED,
	BLOCKED,
	UNKNOWN,
	VOLUNTARY,
	INVOLUNTARY,
	// These describe one thread. A group has those on which its threads agree.
	AFFINITY,
	POLICY,
	PRIORITY,
	CGROUP,
	TARGET,
	FORKED_AT,
	ENDED_AT,
	KERNEL_TID,
	KERNEL_PID,
	COLUMN_COUNT,
};

static const struct column columns[COLUMN_COUNT] = {
	GROUP_COLUMNS,
	[WALL] = { "wall_ns", "WALL", VALUE_DURATION, "its life inside the window", SHOWN },
	[RUNNING] = { "running_ns", "RUNNING", VALUE_DURATION, "on a CPU, less the interrupts",
		      SHOWN | AS_SHARE, .tone = TONE_RUNNING },
	[HARDIRQ] = { "hardirq_ns", "HARDIRQ", VALUE_DURATION,
		      "on a CPU, cut into by a hardware interrupt", .needs = KNOWS_HARDIRQS },
	[SOFTIRQ] = { "softirq_ns", "SOFTIRQ", VALUE_DURATION, "on a CPU, in a softirq",
		      .needs = KNOWS_SOFTIRQS },
	[IRQ] = { "irq_ns", "IRQ", VALUE_DURATION, "a subtotal: hardirq + softirq",
		  SHOWN | AS_SHARE, .tone = TONE_INTERRUPT },
	[WAKEUP_WAIT] = { "wakeup_wait_ns", "WAKEUP_WAIT", VALUE_DURATION,
			  "waiting for a CPU after a wake-up or its fork",
			  .needs = KNOWS_WAKEUP_WAITS },
	[PREEMPT_WAIT] = { "preempt_wait_ns", "PREEMPT_WAIT", VALUE_DURATION,
			   "waiting for a CPU after it was preempted, or yielded" },
	[WAITING] = { "waiting_ns", "WAITING", VALUE_DURATION,
		      "a subtotal: wakeup_wait + preempt_wait", SHOWN | AS_SHARE,
		      .tone = TONE_WAITING },
	[THROTTLED] = { "throttled_ns", "THROTTLED", VALUE_DURATION,
			"runnable, but held back by its cgroup's CPU quota",
			SHOWN_UNLESS_ZERO | AS_SHARE, KNOWS_THROTTLING, TONE_WAITING },
	[SLEEP] = { "sleep_ns", "SLEEP", VALUE_DURATION,
		    "blocked in state S or I; without root, in any state" },
	[IO] = { "io_ns", "IO", VALUE_DURATION, "blocked in state D, in iowait",
		 .needs = KNOWS_IOWAIT },
	[UNINTERRUPTIBLE] = { "uninterruptible_ns", "UNINTERRUPTIBLE", VALUE_DURATION,
			      "blocked in state D otherwise", .needs = KNOWS_BLOCK_KINDS },
	[STOPPED] = { "stopped_ns", "STOPPED", VALUE_DURATION, "stopped, traced or parked",
		      .needs = KNOWS_BLOCK_KINDS },
	[BLOCKED] = { "blocked_ns", "BLOCKED", VALUE_DURATION,
		      "a subtotal: sleep + io + uninterruptible + stopped", SHOWN | AS_SHARE,
		      .tone = TONE_BLOCKED },
	[UNKNOWN] = { "unknown_ns", "UNKNOWN", VALUE_DURATION,
		      "in a state that the source does not show", SHOWN_UNLESS_ZERO | AS_SHARE,
		      .tone = TONE_UNKNOWN },
	[VOLUNTARY] = { "voluntary", "VOL", VALUE_COUNT,
			"how often it left a CPU to block or to end", SHOWN_IF_ROOM | PAIRED },
	[INVOLUNTARY] = { "involuntary", "INVOL", VALUE_COUNT,
			  "how often it left a CPU while still runnable", SHOWN_IF_ROOM },
	[AFFINITY] = { "affinity", "AFFINITY", VALUE_TEXT,
		       "the CPUs that it was last allowed on, such as 0-3,8",
		       .needs = KNOWS_AFFINITY },
	[POLICY] = { "policy", "POLICY", VALUE_TEXT,
		     "its last scheduling policy: other, fifo, rr, batch, idle, deadline or ext" },
	[PRIORITY] = { "priority", "PRIORITY", VALUE_ID,
		       "its last priority, on the kernel's scale: -1 is deadline, 0 to 99 real time, 120 nice 0" },
	[CGROUP] = { "cgroup", "CGROUP", VALUE_TEXT, "the path of its last cgroup",
		     .needs = KNOWS_CGROUPS },
	[TARGET] = { "target", "TARGET", VALUE_BOOLEAN,
		     "whether it belongs to the target; null if there is none" },
	[FORKED_AT] = { "forked_at_ns", "FORKED_AT", VALUE_TIME,
			"when its life began, if the source shows that" },
	[ENDED_AT] = { "ended_at_ns", "ENDED_AT", VALUE_TIME, "when its life ended, if it has" },
	[KERNEL_TID] = { "kernel_tid", "KERNEL_TID", VALUE_ID,
			 "its tid outside the recorder's pid namespace",
			 .needs = KNOWS_PID_NAMESPACE },
	[KERNEL_PID] = { "kernel_pid", "KERNEL_PID", VALUE_ID, "its pid there",
			 .needs = KNOWS_PID_NAMESPACE },
};

static const unsigned kinds_of_column[COLUMN_COUNT] = {
	[RUNNING] = BIT(SPAN_RUNNING),
	[HARDIRQ] = BIT(SPAN_HARDIRQ),
	[SOFTIRQ] = BIT(SPAN_SOFTIRQ),
	[IRQ] = SPANS_OF_INTERRUPTS,
	[WAKEUP_WAIT] = BIT(SPAN_WAKEUP_WAIT),
	[PREEMPT_WAIT] = BIT(SPAN_PREEMPT_WAIT),
	[THROTTLED] = BIT(SPAN_THROTTLED),
	[WAITING] = SPANS_OF_WAITS,
	[SLEEP] = BIT(SPAN_SLEEP),
	[IO] = BIT(SPAN_IO),
	[UNINTERRUPTIBLE] = BIT(SPAN_UNINTERRUPTIBLE),
	[STOPPED] = BIT(SPAN_STOPPED),
	[BLOCKED] = SPANS_OF_BLOCKS,
	[UNKNOWN] = BIT(SPAN_UNKNOWN),
};

const struct table_type thread_table = {
	.name = "threads",
	.noun = "threads",
	.columns = columns,
	.column_count = COLUMN_COUNT,
	.whole = "wall_ns",
	.sort = "running_ns",
	.text_rows = 20,
};

static const char *policy_name(int policy)
{
	static const char *const names[] = {
		[SCHED_NORMAL] = "other",
		[SCHED_FIFO] = "fifo",
		[SCHED_RR] = "rr",
		[SCHED_BATCH] = "batch",
		[SCHED_IDLE] = "idle",
		[SCHED_DEADLINE] = "deadline",
		[7] = "ext", // SCHED_EXT is newer than some systems' headers
	};

	return (unsigned)policy < ARRAY_SIZE(names) ? names[policy] : NULL;
}

static void describe_thread(struct cell *row, const struct books *books,
			    const struct thread *thread)
{
	row[AFFINITY] = cell_string(books, thread->affinity);
	row[POLICY] = cell_text(policy_name(thread->policy));
	row[PRIORITY] = cell_number_if(thread->priority != PRIORITY_UNKNOWN, thread->priority);
	row[CGROUP] = cell_string(books, thread->cgroup);
	row[TARGET] = cell_number_if(books->has_target, thread->is_target);
	row[FORKED_AT] = cell_number_if(thread->born, thread->born);
	row[ENDED_AT] = cell_number_if(thread->ended != STILL_ALIVE, thread->ended);
	row[KERNEL_TID] = cell_tid(thread->kernel_tid);
	row[KERNEL_PID] = cell_tid(thread->kernel_pid);
}

static void describe_threads(struct cell *row, const struct books *books, const struct group *group)
{
	struct cell other[COLUMN_COUNT];

	describe_thread(row, books, &books->threads.items[group->rows[0]]);
	for (size_t i = 1; i < group->count; i++) {
		describe_thread(other, books, &books->threads.items[group->rows[i]]);
		for (int column = AFFINITY; column < COLUMN_COUNT; column++)
			if (cell_compare(&row[column], &other[column]))
				row[column] = (struct cell){ 0 };
	}
}

// Durations stop at the largest number that a cell holds, which is 292 years.
static void add_to(struct cell *cell, uint64_t amount)
{
	*cell = cell_number(MIN(cell->number + amount, (uint64_t)INT64_MAX));
}

static void add_thread(struct cell *row, const struct totals *totals, const struct books *books,
		       uint32_t thread)
{
	const struct thread_total *total = &totals->threads.items[thread];

	add_to(&row[WALL], books_thread_wall(books, &books->threads.items[thread]));
	for (int column = RUNNING; column <= UNKNOWN; column++)
		add_to(&row[column], totals_sum(total->ns, kinds_of_column[column]));
	add_to(&row[VOLUNTARY], total->voluntary);
	add_to(&row[INVOLUNTARY], total->involuntary);
}

static bool met_selected_cpu(const void *context, uint32_t row)
{
	const struct totals *totals = context;

	return !totals->selection->has_cpus || totals->threads.items[row].met_selection;
}

bool totals_has_thread(const struct totals *totals, const struct books *books, uint32_t row)
{
	return books_has_thread(books, &books->threads.items[row]) &&
	       selection_has_thread(totals->selection, books, row) && met_selected_cpu(totals, row);
}

struct table *report_threads(struct report *report, struct totals *totals,
			     const struct books *books)
{
	struct table *table = report_table(report, &thread_table);

	totals_cover(totals, books);

	CLEANUP(groups_release)
	struct groups groups = groups_gather(books, totals->selection, met_selected_cpu, totals);

	for (const struct group *group = groups.items; group < groups.items + groups.count;
	     group++) {
		struct cell *row = table_add_row(table);

		group_describe(row, books, group, totals->selection->by);
		describe_threads(row, books, group);
		for (size_t i = 0; i < group->count; i++)
			add_thread(row, totals, books, group->rows[i]);
		if (!(books->knows & (KNOWS_HARDIRQS | KNOWS_SOFTIRQS)))
			row[IRQ] = (struct cell){ 0 };
		report_end_row(report, table, books->knows);
	}
	return table;
}

static const char *headline(struct report *report, const struct totals *totals,
			    const struct books *books)
{
	uint64_t threads = 0, voluntary = 0, involuntary = 0;

	for (uint32_t row = ROW_FIRST; row < books->threads.count; row++) {
		if (!totals_has_thread(totals, books, row))
			continue;
		threads++;
		voluntary += totals->threads.items[row].voluntary;
		involuntary += totals->threads.items[row].involuntary;
	}
	return report_keep(report,
			   "%s thread%s over %s, with %s voluntary and %s involuntary switches",
			   say_count(threads).text, plural(threads),
			   say_duration(report->to - report->from).text, say_count(voluntary).text,
			   say_count(involuntary).text);
}

static void report_view(void *state, const struct books *books, struct report *report)
{
	report_threads(report, state, books);
	report->headline = headline(report, state, books);
	remark_on_missing_wakeups(books, report);
	totals_audit(state, books, report);
}

const struct view threads_view = {
	.name = "threads",
	.help = "each thread's wall time: running, waiting and blocked",
	.tables = { &thread_table },
	.options = TAKES_FILTERS | TAKES_BY,
	.span_kinds = TOTALS_SPAN_KINDS,
	.takes_any_length = true,
	.create = totals_view_create,
	.fold = totals_view_fold,
	.report = report_view,
	.reset = totals_view_reset,
	.destroy = totals_view_destroy,
};
