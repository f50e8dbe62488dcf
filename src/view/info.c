// SPDX-License-Identifier: GPL-2.0-or-later
// The view `info`: what the source is, what it holds, and what it lacks.
#include "base/cleanup.h"
#include "view/names.h"
#include "view/units.h"
#include "view/view.h"

enum {
	KEY,
	VALUE,
	COLUMN_COUNT
};

static const struct column columns[COLUMN_COUNT] = {
	[KEY] = { "key", "FACT", VALUE_TEXT,
		  "names the fact; one that starts with lacks_ names something that the source does not hold",
		  SHOWN },
	[VALUE] = { "value", "VALUE", VALUE_MIXED,
		    "text or a number; for a lack, the figures that it spoils", SHOWN | WRAPPED },
};

static const struct table_type fact_table = {
	.name = "facts",
	.noun = "facts",
	.columns = columns,
	.column_count = COLUMN_COUNT,
};

static const char *const event_keys[EVENT_TYPE_LIMIT] = {
	[EVENT_SWITCH] = "switch_events",
	[EVENT_WAKING] = "waking_events",
	[EVENT_WAKEUP] = "wakeup_events",
	[EVENT_MIGRATE] = "migrate_events",
	[EVENT_FORK] = "fork_events",
	[EVENT_EXEC] = "exec_events",
	[EVENT_EXIT] = "exit_events",
	[EVENT_HANDLER_ENTRY] = "interrupt_entry_events",
	[EVENT_HANDLER_EXIT] = "interrupt_exit_events",
	[EVENT_NMI] = "nmi_events",
	[EVENT_CALL] = "call_events",
	[EVENT_REQUEST] = "request_events",
	[EVENT_TICK_STOP] = "tick_stop_events",
	[EVENT_THROTTLE] = "throttle_events",
	[EVENT_SEEN] = "other_events",
};

static const struct {
	unsigned knowledge;
	const char *key, *spoils;
} lacks[] = {
	{ KNOWS_WAKEUP_WAITS, "lacks_wakeups",
	  "wakeup_wait_ns and wakers are null. That time stays in the block before it, and latency sees only the waits after preemption." },
	{ KNOWS_WHOLE_CPUS, "lacks_other_threads",
	  "A CPU's time outside the target is unknown_ns, and its idle_ns and switches are null. So are wakers: wakeup_wait_ns comes from the kernel's totals, and is in no percentile." },
	{ KNOWS_BLOCK_KINDS, "lacks_block_kinds",
	  "io_ns, uninterruptible_ns and stopped_ns are null. That time stays in sleep_ns." },
	{ KNOWS_HARDIRQS, "lacks_hardirqs",
	  "hardirq_ns is null. That time stays in running_ns, task_ns, idle_ns or softirq_ns." },
	{ KNOWS_SOFTIRQS, "lacks_softirqs",
	  "softirq_ns is null. That time stays in running_ns, task_ns or idle_ns." },
	{ KNOWS_IOWAIT, "lacks_iowait",
	  "io_ns is null. That time stays in uninterruptible_ns, unless that is null too." },
	{ KNOWS_THROTTLING, "lacks_throttling",
	  "throttled_ns is null. That time stays in wakeup_wait_ns and preempt_wait_ns." },
	{ KNOWS_MIGRATIONS, "lacks_migrations",
	  "A wait may be put down to another CPU than the one that it was queued on." },
	{ KNOWS_FORKS, "lacks_forks",
	  "A new thread's life starts with the window, in unknown_ns, and a target may miss its descendants." },
	{ KNOWS_AFFINITY, "lacks_affinity",
	  "affinity is null, and so is the time that a thread waited beside an idle CPU that it may use." },
	{ KNOWS_CGROUPS, "lacks_cgroups",
	  "cgroup is null, so --cgroup and --by cgroup have nothing to go by." },
	{ KNOWS_SYSCALLS, "lacks_syscalls",
	  "The system call that a thread blocked in is not known." },
	{ KNOWS_SWITCH_COUNTERS, "lacks_switch_counters",
	  "voluntary and involuntary follow the states that threads left in, and may differ a little from the kernel's counters." },
	{ KNOWS_WINDOW, "lacks_window",
	  "The window runs from the first event to the last, so quiet time at its edges is missing." },
};

static void add_fact(struct table *table, const char *key, struct cell value)
{
	struct cell *row = table_add_row(table);

	row[KEY] = cell_text(key);
	row[VALUE] = value;
}

static void add_number(struct table *table, const char *key, enum value_type type, int64_t number)
{
	add_fact(table, key, (struct cell){ .type = type, .number = number });
}

static void add_source_facts(struct table *table, const struct source *source)
{
	static const char *const always[] = { FACT_KERNEL, FACT_CLOCK };

	vector_each (fact, &source->facts) {
		const char *unit = strrchr(fact->key, '_');
		bool is_duration = unit && !strcmp(unit, "_ns");
		bool is_time = is_duration && strstr(fact->key, "_at_ns");
		bool is_id = unit && !strcmp(unit, "_tid");

		if (fact->text)
			add_fact(table, fact->key, cell_text(fact->text));
		else if (fact->number < 0 || is_id)
			add_number(table, fact->key, VALUE_ID, fact->number);
		else if (is_time)
			add_number(table, fact->key, VALUE_TIME, fact->number);
		else
			add_number(table, fact->key, is_duration ? VALUE_DURATION : VALUE_COUNT,
				   fact->number);
	}
	for (size_t i = 0; i < ARRAY_SIZE(always); i++)
		if (!source_fact(source, always[i]))
			add_fact(table, always[i], cell_text(NULL));
}

static size_t count_threads(const struct books *books)
{
	size_t count = 0;

	for (uint32_t row = ROW_FIRST; row < books->threads.count; row++)
		count += books_has_thread(books, &books->threads.items[row]);
	return count;
}

static void report_view(UNUSED void *state, const struct books *books, struct report *report)
{
	struct table *table = report_table(report, &fact_table);
	AUTO_FREE char *cpus = cpuset_format(&books->cpus);

	add_source_facts(table, books->source);
	add_number(table, "from_ns", VALUE_TIME, books->from);
	add_number(table, "to_ns", VALUE_TIME, books->to);
	add_number(table, "wall_ns", VALUE_DURATION, books->to - books->from);
	add_fact(table, "cpu_list", cell_text(report_keep(report, "%s", cpus)));
	add_number(table, "threads", VALUE_COUNT, count_threads(books));
	for (unsigned type = 0; type < EVENT_TYPE_LIMIT; type++)
		if (event_keys[type])
			add_number(table, event_keys[type], VALUE_COUNT, books->events[type]);
	add_number(table, "lost_events", VALUE_COUNT, books->lost_events);
	add_number(table, "gaps", VALUE_COUNT, books->gaps);
	add_number(table, "clamped_times", VALUE_COUNT, books->clamped_times);
	add_number(table, "duplicate_switches", VALUE_COUNT, books->duplicate_switches);
	vector_each (mark, &books->marks)
		add_fact(table, "phase",
			 cell_text(report_keep(report, "%s (%s time%s, first at @%s)",
					       text_of(books, mark->name),
					       say_count(mark->count).text, plural(mark->count),
					       say_time(mark->first_at).text)));
	for (size_t i = 0; i < ARRAY_SIZE(lacks); i++)
		if (!(books->knows & lacks[i].knowledge))
			add_fact(table, lacks[i].key, cell_text(lacks[i].spoils));
	if (!source_fact(books->source, FACT_HARDWARE_COUNTER))
		add_fact(
			table, "lacks_counters",
			cell_text(
				"procstat_busy_ns, hardware_busy_ns, steal_ns, run_delay_ns and the reported total of switches are null. They need the kernel's counters, which this source does not hold."));
}

const struct view info_view = {
	.name = "info",
	.help = "what the source is, what it holds, and what it lacks",
	.tables = { &fact_table },
	.takes_any_length = true,
	.report = report_view,
};
