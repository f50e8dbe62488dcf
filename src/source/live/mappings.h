// SPDX-License-Identifier: GPL-2.0-or-later
// Hears from perf what processes map, so that a stack makes sense after its process has gone.
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "source/live/perf_ring.h"
#include "symbols/symbols.h"

struct mappings {
	VECTOR(struct perf_ring) rings;        // by CPU
	VECTOR(int) fds;                       // likewise; negative for none
	VECTOR(struct mapping_change) changes; // in time order
	size_t applied;
};

int mappings_open(struct mappings *mappings, unsigned cpu_count, struct error *error);

// For a CPU that has come online.
int mappings_add_cpu(struct mappings *mappings, unsigned cpu, struct error *error);

// Empties the kernel's buffers.
void mappings_collect(struct mappings *mappings);

// Tells `symbols` of what was collected, up to a time.
void mappings_apply(struct mappings *mappings, struct symbols *symbols, uint64_t time);

void mappings_close(struct mappings *mappings);
