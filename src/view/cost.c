// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/cost.h"

#include "base/cleanup.h"
#include "source/setup.h"
#include "view/units.h"

bool fact_cpus(const struct source *source, const char *key, struct cpuset *cpus)
{
	const char *list = source_text(source, key);

	if (list && !cpuset_parse(cpus, list))
		return true;
	*cpus = (struct cpuset){ 0 };
	return list && !strcmp(list, SETUP_NONE);
}

static void note_cpus(struct report *report, const struct cpuset *cpus, const char *cost)
{
	AUTO_FREE char *list = cpuset_format(cpus);

	if (*list)
		report_note(report, "Recording cost isolated CPU%s %s %s.",
			    plural(cpuset_count(cpus)), list, cost);
}

static void note_runs(struct report *report, unsigned cpu, uint64_t runs, const struct fact *each)
{
	uint64_t ns;

	if (each && each->number > 0 && !__builtin_mul_overflow(runs, each->number, &ns))
		report_note(report,
			    "Recording cost isolated CPU %u about %s in all: %s hook run%s of %s.",
			    cpu, say_duration(ns).text, say_count(runs).text, plural(runs),
			    say_duration(each->number).text);
	else
		report_note(report, "Recording cost isolated CPU %u %s hook run%s in all.", cpu,
			    say_count(runs).text, plural(runs));
}

void note_recording_cost(const struct source *source, struct report *report)
{
	struct cpuset isolated, untouched = { 0 }, uncounted = { 0 };

	fact_cpus(source, FACT_ISOLATED_CPUS, &isolated);
	for (unsigned cpu = 0; (cpu = cpuset_next(&isolated, cpu)) < CPU_LIMIT; cpu++) {
		AUTO_FREE char *key = xasprintf(FACT_HOOK_RUNS, cpu);
		const struct fact *runs = source_fact(source, key);

		if (!runs || runs->text || runs->number < 0)
			cpuset_add(&uncounted, cpu);
		else if (!runs->number)
			cpuset_add(&untouched, cpu);
		else
			note_runs(report, cpu, runs->number, source_fact(source, FACT_HOOK_COST));
	}
	note_cpus(report, &untouched, "nothing: no hook ran there");
	note_cpus(report, &uncounted, "a time that was not measured");
	if (source_fact(source, FACT_ATTACHED_LATE))
		report_note(report, "Attaching and detaching interrupted what ran on isolated CPUs "
				    "once at each end, with a burst of IPIs outside the window.");
}
