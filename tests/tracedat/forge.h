// SPDX-License-Identifier: GPL-2.0-or-later
// Writes the scene as a trace.dat, in ways that the trace-cmd and the machines at hand cannot.
#pragma once

#include "raw/scene.h"

struct forged_buffer {
	const char *name, *clock; // no buffer if the clock is NULL
	unsigned left_out;        // a BIT() for each type of event, from TYPE_SWITCH on
	// CPU 1 loses its events from `loss_from` to before `loss_to`, counted in the whole scene.
	size_t loss_from, loss_to;
	bool loss_is_uncounted;
};

struct dat_form {
	struct machine machine;
	const char *compression; // NULL for version 6
	struct forged_buffer buffers[2];
	const char *date; // in microseconds
	bool counts_half_ns;
	// For a guest: what its clock shows when the host's shows `clock`, and the option that says
	// so.
	uint64_t (*guest_clock)(unsigned cpu, uint64_t clock);
	const struct bytes *time_shift;
	size_t empty_chunks; // of the largest size, before each CPU's own; for zstd
	size_t empty_instances;
};

// Returns where the first CPU's data starts.
size_t forge_tracedat(struct bytes *file, const struct dat_form *form);
