// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/noise/label.h"

const char *label_kind_name(unsigned kind)
{
	if (kind == SPAN_RUNNING)
		return "task";
	return kind == SPAN_HARDIRQ ? "hardirq" : "softirq";
}

static const struct {
	const char *name, *phrase;
} dependencies[DEPENDENCY_COUNT] = {
	[NEEDS_POSIX_TIMER] = { "posix_timer", "a POSIX CPU timer" },
	[NEEDS_PERF] = { "perf", "a perf event" },
	[NEEDS_SCHEDULER] = { "sched", "a second runnable task" },
	[NEEDS_CLOCK] = { "clock_unstable", "an unstable clock" },
	[NEEDS_RCU] = { "rcu", "RCU" },
	[NEEDS_EXPEDITED_RCU] = { "rcu_exp", "expedited RCU" },
	[NEEDS_OTHER] = { "other", "a dependency that we do not know" },
};

const char *dependency_name(enum dependency dependency)
{
	return dependencies[dependency].name;
}

const char *say_dependency(enum dependency dependency)
{
	return dependencies[dependency].phrase;
}

const char *say_origin(struct report *report, const struct books *books,
		       const struct origin *origin)
{
	const char *text = text_of(books, origin->by);
	const char *function = text_of(books, origin->function);

	if (origin->kind == SPAN_IDLE)
		return report_keep(report, "%s",
				   origin->cpu == CPU_UNKNOWN
					   ? "other CPUs"
					   : report_keep(report, "CPU %u", origin->cpu));
	if (!text)
		text = origin->kind == SPAN_RUNNING ? "a thread" : "an interrupt";
	else if (origin->kind == SPAN_SOFTIRQ)
		text = report_keep(report, "softirq %s", text);
	if (origin->tid != TID_UNKNOWN)
		text = report_keep(report, "%s (tid %d)", text, origin->tid);
	if (function)
		text = report_keep(report, "%s in %s", function, text);
	if (origin->cpu != CPU_UNKNOWN)
		text = report_keep(report, "%s on CPU %u", text, origin->cpu);
	return text;
}

static const char *say_link(struct report *report, const struct books *books,
			    const struct origin *origin)
{
	static const char *const verbs[] = {
		[LINK_WOKEN] = "woken",
		[LINK_QUEUED] = "queued",
		[LINK_SENT] = "sent",
	};

	if (origin->link == LINK_NONE)
		return NULL;
	if (origin->link == LINK_HELD)
		return report_keep(report, "kept on by %s", say_dependency(origin->by));
	return report_keep(report, "%s by %s", verbs[origin->link],
			   say_origin(report, books, origin));
}

static const char *join(struct report *report, const char *first, const char *between,
			const char *second)
{
	return first && second ? report_keep(report, "%s%s%s", first, between, second)
			       : first ?: second;
}

const char *say_cause(struct report *report, const struct books *books, unsigned kind,
		      const struct label *label)
{
	const char *text = text_of(books, label->function);

	if (label->detail && kind == SPAN_HARDIRQ)
		text = text ?: report_keep(report, "IRQ %u", label->detail - 1);
	else if (label->detail && kind == SPAN_SOFTIRQ)
		text = join(report, text, ", ",
			    report_keep(report, "run by %s", text_of(books, label->detail)));
	else if (label->detail)
		text = join(report, text, " in ",
			    report_keep(report, "softirq %s", text_of(books, label->detail)));
	return join(report, text, ", ", say_link(report, books, &label->origin));
}
