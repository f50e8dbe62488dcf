// SPDX-License-Identifier: GPL-2.0-or-later
// A period's noise, gathered for the tables and the findings.
#pragma once

#include "base/compare.h"
#include "source/setup.h"
#include "view/cost.h"
#include "view/noise/state.h"
#include "view/units.h"

// CPUs that were given to one program come first.
enum rank {
	RANK_ISOLATED,
	RANK_DEDICATED,
	RANK_SHARED,
};

struct surveyed_cpu {
	const struct noise_cpu *cpu;
	const struct guest *guest; // whose noise it is
	bool isolated;
	uint8_t rank;
	uint64_t noise_ns, own_ns, interruptions, longest, longest_at;
};

// The sources that differ only in their thread's id.
struct noise_row {
	struct noise_source *source; // the first of them, to which the rest were added
	uint8_t rank;
};

// Set the first three.
struct survey {
	struct noise *noise;
	const struct books *books;
	struct report *report;

	VECTOR(struct surveyed_cpu) cpus; // by rank
	VECTOR(struct noise_row) rows;    // by rank, then the largest first
	uint8_t watched_rank;             // findings are about the CPUs up to this one
	bool may_lack_program;
};

// It uses the period's sources up.
void survey_take(struct survey *survey);
void survey_release(struct survey *survey);

// By its name, which is all that most traces give.
bool is_kernel_thread(const char *name);

#define say(survey, ...) report_keep((survey)->report, __VA_ARGS__)

// "CPU 1", "CPUs 1-3"
const char *say_cpu_list(const struct survey *survey, const struct cpuset *cpus);

// tables.c
void survey_report_tables(const struct survey *survey);

// limit.c
void survey_report_limit(const struct survey *survey);

// findings.c
void survey_report_findings(const struct survey *survey);
void survey_report_setup(const struct survey *survey);

// lacks.c
void survey_report_lacks(const struct survey *survey);
