// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/noise/columns.h"

static const struct column source_columns[SOURCE_COLUMN_COUNT] = {
	[SOURCE_CPU] = { "cpu", "CPU", VALUE_ID, "the CPU that it interrupted", SHOWN },
	[SOURCE_KIND] = { "kind", "KIND", VALUE_TEXT, "task, hardirq or softirq", SHOWN_IF_ROOM },
	[SOURCE_NAME] = { "name", "NAME", VALUE_TEXT, "the thread's or the interrupt's name",
			  SHOWN },
	[SOURCE_TID] = { "tid", "TID", VALUE_ID, "a task's id; null if several have the name" },
	[SOURCE_OWN] = { "own", "OWN", VALUE_BOOLEAN,
			 "whether it is a selected thread that kept another waiting" },
	[SOURCE_COUNT] = { "count", "COUNT", VALUE_COUNT, "how often it ran for this cause",
			   SHOWN },
	[SOURCE_ENTRIES] = { "entries", "ENTRIES", VALUE_COUNT,
			     "how many of those began a turn or an interrupt; the rest followed another call in one" },
	[SOURCE_RATE] = { "per_second", "PER_S", VALUE_COUNT,
			  "the count for each second of the window, rounded", SHOWN_IF_ROOM },
	[SOURCE_TOTAL] = { "total_ns", "TOTAL", VALUE_DURATION,
			   "its time, without what nested in it; null if the source does not time it",
			   SHOWN },
	[SOURCE_MAX] = { "max_ns", "MAX", VALUE_DURATION, "the longest of those times", SHOWN },
	[SOURCE_MAX_AT] = { "max_at_ns", "MAX_AT", VALUE_TIME, "when that one began" },
	[SOURCE_PERIOD] = { "period_ns", "EVERY", VALUE_DURATION,
			    "the time from one to the next, if that is regular", SHOWN },
	[SOURCE_FUNCTION] = { "function", "FUNCTION", VALUE_TEXT,
			      "the work, timer or IPI function that it ran" },
	[SOURCE_BY] = { "by", "BY", VALUE_TEXT,
			"the thread or interrupt that woke, queued or sent it; null if several did" },
	[SOURCE_BY_TID] = { "by_tid", "BY_TID", VALUE_ID, "that thread's id, if always the same" },
	[SOURCE_BY_CPU] = { "by_cpu", "BY_CPU", VALUE_ID, "its CPU, if always the same" },
	[SOURCE_CAUSE] = { "cause", "CAUSE", VALUE_TEXT,
			   "the chain of causes, as far as the source can tell", SHOWN | WRAPPED },
};

const struct table_type noise_table = {
	.name = "sources",
	.noun = "interruptions",
	.columns = source_columns,
	.column_count = SOURCE_COLUMN_COUNT,
	.text_rows = 15,
};

static const struct column cpu_columns[CPU_COLUMN_COUNT] = {
	[CPU_ID] = { "cpu", "CPU", VALUE_ID, "the CPU's number", SHOWN },
	[CPU_ISOLATED] = { "isolated", "ISOLATED", VALUE_BOOLEAN,
			   "whether it was set aside; null if the source does not say",
			   SHOWN_UNLESS_ZERO | SHOWN_IF_ROOM },
	[CPU_PROGRAM] = { "program", "PROGRAM", VALUE_TEXT,
			  "with no threads selected, the one that is taken as the CPU's program",
			  SHOWN },
	[CPU_PROGRAM_TID] = { "program_tid", "TID", VALUE_ID, "that thread's id" },
	[CPU_WANTED] = { "whole_ns", "WHOLE", VALUE_DURATION, "left_ns and noise_ns together" },
	[CPU_LEFT] = { "left_ns", "LEFT", VALUE_DURATION,
		       "the time that the selected threads ran; with none selected, all known time but noise",
		       SHOWN | AS_SHARE },
	[CPU_INTERRUPTIONS] = { "interruptions", "COUNT", VALUE_COUNT,
				"the entries of all its sources", SHOWN },
	[CPU_NOISE] = { "noise_ns", "NOISE", VALUE_DURATION,
			"the time of its sources, but for the program's own threads", SHOWN },
	[CPU_OWN] = { "own_ns", "OWN", VALUE_DURATION,
		      "the part of left_ns in which another selected thread waited",
		      SHOWN_UNLESS_ZERO },
	[CPU_MAX] = { "max_ns", "WORST", VALUE_DURATION,
		      "the longest interruption, which --max-noise limits", SHOWN },
	[CPU_QUIET] = { "quiet_ns", "QUIET", VALUE_DURATION,
			"the longest stretch without an interruption", SHOWN },
	[CPU_QUIET_AT] = { "quiet_at_ns", "QUIET_AT", VALUE_TIME, "when it began" },
	[CPU_WAKEUP] = { "wakeup_ns", "WAKEUP", VALUE_DURATION,
			 "the selected threads' waits that are no noise: for a wake-up to arrive, or for an idle CPU" },
	[CPU_UNKNOWN_TIME] = { "unknown_ns", "UNKNOWN", VALUE_DURATION,
			       "the time in which the source did not see this CPU",
			       SHOWN_UNLESS_ZERO },
};

const struct table_type noise_cpu_table = {
	.name = "cpus",
	.title = "What was left, and the longest quiet stretch",
	.noun = "CPUs",
	.columns = cpu_columns,
	.column_count = CPU_COLUMN_COUNT,
	.whole = "whole_ns",
	.text_rows = 8,
};

static const struct column worst_columns[WORST_COLUMN_COUNT] = {
	[WORST_AT] = { "at_ns", "AT", VALUE_TIME, "when it began", SHOWN },
	[WORST_CPU] = { "cpu", "CPU", VALUE_ID, "the CPU on which it ended", SHOWN },
	[WORST_TID] = { "tid", "TID", VALUE_ID, "the thread that it interrupted" },
	[WORST_NAME] = { "name", "THREAD", VALUE_TEXT, "that thread's name, or idle", SHOWN },
	[WORST_LENGTH] = { "length_ns", "LENGTH", VALUE_DURATION, "the time that it took away",
			   SHOWN },
	[WORST_CONTENTS] = { "contents", "WHAT RAN", VALUE_TEXT,
			     "its longest parts, in order, with nested ones in brackets",
			     SHOWN | WRAPPED },
};

const struct table_type noise_worst_table = {
	.name = "worst",
	.title = "The worst interruptions",
	.noun = "interruptions",
	.columns = worst_columns,
	.column_count = WORST_COLUMN_COUNT,
};

static const struct column tick_columns[TICK_COLUMN_COUNT] = {
	[TICK_CPU] = { "cpu", "CPU", VALUE_ID, "the CPU's number", SHOWN },
	[TICK_STATE] = { "state", "TICK", VALUE_TEXT, "stopped, running or unknown", SHOWN },
	[TICK_DEPENDENCY] = { "dependency", "KEPT ON BY", VALUE_TEXT,
			      "sched, perf, posix_timer, rcu, rcu_exp, clock_unstable or other; null if the kernel named none",
			      SHOWN },
	[TICK_STRETCHES] = { "stretches", "TIMES", VALUE_COUNT, "how often it was in this state",
			     SHOWN },
	[TICK_TICKS] = { "ticks", "TICKS", VALUE_COUNT, "how often it fired meanwhile", SHOWN },
	[TICK_TOTAL] = { "total_ns", "TOTAL", VALUE_DURATION, "the time in this state", SHOWN },
	[TICK_MAX] = { "max_ns", "LONGEST", VALUE_DURATION, "the longest stretch", SHOWN },
	[TICK_MAX_AT] = { "max_at_ns", "AT", VALUE_TIME, "when it began", SHOWN },
};

const struct table_type noise_tick_table = {
	.name = "tick",
	.title = "The tick",
	.noun = "states",
	.columns = tick_columns,
	.column_count = TICK_COLUMN_COUNT,
	.text_rows = 8,
};
