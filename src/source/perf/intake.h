// SPDX-License-Identifier: GPL-2.0-or-later
// Takes perf's records in the file's order, and queues what we use of them for the translator.
#pragma once

#include "source/perf/translator.h"

struct cpu_intake {
	uint64_t last_time;
	uint64_t lost;          // as the kernel told along the way
	uint64_t lost_in_total; // as perf read from the events at the end
	bool has_events;
};

// Set the first part, and zero the rest.
struct intake {
	struct input *input;
	struct importer *importer;
	struct perf_header *header;
	struct plan *plan;
	struct perf_queue *queue;

	uint64_t malformed;
	bool has_rounds, is_mid_round;

	// Private.
	bool has_plan;
	VECTOR(struct cpu_intake) cpus;
	struct cpu_intake *last_cpu;
	uint32_t last_cpu_id;
	uint64_t round_end, last_round_end, whole_until;
};

int intake_record(struct intake *intake, const struct perf_record *record, struct error *error);

// After a sample in our own byte order, takes those that follow it in the window in one go.
void intake_samples(struct intake *intake, struct window *window);

// Hands on all that waits. After a cut, the CPUs are unknown from where each was last whole.
int intake_finish(struct intake *intake, bool is_cut, struct error *error);

void intake_release(struct intake *intake);
