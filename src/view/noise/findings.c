// SPDX-License-Identifier: GPL-2.0-or-later
// The sentences of the view `noise`: a finding for each rule that took a source, and the set-up.
#include <stdlib.h>

#include "view/noise/rules.h"

// " They came from sh (tid 12) on CPU 0."
static const char *say_sender(const struct evidence *evidence)
{
	const struct survey *survey = evidence->survey;
	const struct origin *origin = &evidence->sources.items[0]->origin;

	if (origin->link == LINK_NONE)
		return "";
	return say(survey, " %s came from %s.", evidence->sources.count > 1 ? "The most" : "They",
		   say_origin(survey->report, survey->books, origin));
}

static void report_rule(const struct evidence *evidence)
{
	const struct noise_rule *rule = evidence->rule;
	const struct survey *survey = evidence->survey;
	const char *advice = rule->advise ? rule->advise(evidence) : rule->advice;

	if (!advice)
		return;
	report_add_finding(
		survey->report, rule->id, NULL, "%s interrupted %s %s%s.%s %s", rule->subject,
		say_cpu_list(survey, &evidence->cpus),
		evidence->count == 1 ? "once"
				     : say(survey, "%s times", say_count(evidence->count).text),
		evidence->ns ? say(survey, ", for %s", say_duration(evidence->ns).text) : "",
		rule->names_sender ? say_sender(evidence) : "", advice);
}

static void report_held_ticks(const struct survey *survey)
{
	static const char *const advice[DEPENDENCY_COUNT] = {
		[NEEDS_POSIX_TIMER] =
			"Look for RLIMIT_CPU, setitimer() or timer_create() on a CPU-time clock, as profilers use.",
		[NEEDS_PERF] =
			"One event that samples by frequency, on any CPU, holds it everywhere: sample with a period (perf record -c), or only count.",
		[NEEDS_SCHEDULER] = "Leave one thread on the CPU, and no CPU quota on its cgroup.",
		[NEEDS_CLOCK] =
			"The kernel does not trust the TSC. If you do, boot with tsc=reliable.",
		[NEEDS_RCU] = "RCU asks for it when a thread stays in the kernel for long.",
		[NEEDS_EXPEDITED_RCU] = "Boot with rcupdate.rcu_normal=1.",
		[NEEDS_OTHER] = "The kernel's event timer:tick_stop has its number.",
	};

	for (unsigned dependency = 0; dependency < DEPENDENCY_COUNT; dependency++) {
		struct cpuset cpus = { 0 };
		uint64_t ns = 0;

		vector_each (cpu, &survey->cpus) {
			uint64_t held = cpu->cpu->tick.totals[TICK_HELD + dependency].ns;

			if (held >= HELD_MIN && cpu->rank <= survey->watched_rank) {
				cpuset_add(&cpus, cpu->cpu->id);
				ns += held;
			}
		}
		if (ns)
			report_add_finding(survey->report, "tick-held", NULL,
					   "The tick of %s was kept on for %s by %s. %s",
					   say_cpu_list(survey, &cpus), say_duration(ns).text,
					   say_dependency(dependency), advice[dependency]);
	}
}

// The largest comes first, and then the earlier rule.
static int compare_evidence(const void *left, const void *right)
{
	const struct evidence *a = left, *b = right;

	return COMPARE(b->ns, a->ns) ?: COMPARE(a->rule, b->rule);
}

void survey_report_findings(const struct survey *survey)
{
	VECTOR(struct evidence) found = { 0 };

	vector_each (row, &survey->rows) {
		if (row->rank > survey->watched_rank)
			break;

		const struct noise_rule *rule = noise_rule_for(survey, row->source);
		size_t i = 0;

		if (!rule)
			continue;
		while (i < found.count && found.items[i].rule != rule)
			i++;
		if (i == found.count)
			*vector_add(&found) = (struct evidence){ rule, survey };

		struct evidence *evidence = &found.items[i];

		cpuset_add(&evidence->cpus, row->source->key.cpu);
		evidence->count += row->source->count;
		evidence->ns += row->source->ns;
		*vector_add(&evidence->sources) = row->source;
	}
	if (found.count)
		qsort(found.items, found.count, sizeof(*found.items), compare_evidence);
	vector_each (evidence, &found) {
		if (evidence->count)
			report_rule(evidence);
		free(evidence->sources.items);
	}
	free(found.items);
	report_held_ticks(survey);
}

void survey_report_setup(const struct survey *survey)
{
	static const char *const shown[][2] = {
		{ "nohz_full", SETUP_NOHZ_FULL },         { "isolcpus", SETUP_ISOLCPUS },
		{ "isolated cpusets", SETUP_PARTITIONS }, { "rcu_nocbs", SETUP_RCU_NOCBS },
		{ "unbound work", SETUP_WORKQUEUE_CPUS }, { "watchdog", SETUP_WATCHDOG_CPUS },
		{ "clocksource", SETUP_CLOCKSOURCE },
	};
	const char *text = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(shown); i++) {
		const char *value = source_text(survey->books->source, shown[i][1]);

		if (value)
			text = say(survey, "%s %s %s",
				   text ? say(survey, "%s;", text) : "Set-up:", shown[i][0], value);
	}
	if (text)
		report_remark(survey->report, "%s. The view info has the rest.", text);
}
