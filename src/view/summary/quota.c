// SPDX-License-Identifier: GPL-2.0-or-later
// The finding about threads that a CPU quota held back.
#include "view/names.h"
#include "view/summary/phrases.h"
#include "view/summary/rules.h"

// Even a little throttling comes in stalls of most of a period, so the bar is low.
#define THROTTLED 1 // percent

static uint64_t measure_throttled(const struct evidence *evidence, uint32_t row)
{
	return thread_time(evidence, row, BIT(SPAN_THROTTLED));
}

static const char *say_cgroup(const struct evidence *evidence, const struct cohort *cohort)
{
	uint32_t cgroup = thread_at(evidence, cohort->chief)->cgroup;
	const char *path = text_of(evidence->books, cgroup);

	vector_each (row, &cohort->rows)
		if (thread_at(evidence, *row)->cgroup != cgroup)
			path = NULL;
	return path ? say(evidence, "the cgroup %s, or of one above it,", path)
		    : one_or_more(cohort, "its cgroup", "their cgroups");
}

struct finding find_throttled(const struct evidence *evidence)
{
	AUTO_COHORT cohort = cohort_gather(evidence, measure_throttled);

	if (!cohort_matters(&cohort, evidence, THROTTLED))
		return (struct finding){ 0 };
	return (struct finding){
		say(evidence, "%s %s throttled for %s: the CPU quota (cpu.max) of %s ran out.",
		    say_threads(evidence, &cohort), one_or_more(&cohort, "was", "were"),
		    say_time_of(evidence, &cohort), say_cgroup(evidence, &cohort)),
		say_command(evidence, "threads --by cgroup --sort throttled", &cohort),
		cohort.ns,
	};
}
