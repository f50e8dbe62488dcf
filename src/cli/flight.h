// SPDX-License-Identifier: GPL-2.0-or-later
// The flight recorder's decisions: what to keep, when a file is due, and what goes into it.
#pragma once

#include "source/recording/backlog.h"
#include "view/selection.h"
#include "view/stall.h"

#define FLIGHT_DEFAULT_MEMORY (UINT64_C(64) << 20)
#define FLIGHT_LEAST_MEMORY (UINT64_C(1) << 20)
#define FLIGHT_DEFAULT_FILES 10

struct flight_options {
	uint64_t last;
	uint64_t memory;
	uint64_t thresholds[STALL_KIND_COUNT]; // 0 for none
	uint64_t min_gap;
	uint64_t max_files;
	bool has_command;
};

struct flight_hooks {
	// Has the source send, and flush, what it only sends now and then, such as its counters.
	void (*take_stock)(void *context, bool ends_file);
	// Whether a signal has asked for a file since the last call.
	bool (*was_asked)(void *context);
	// Whether deliver() would return at once.
	bool (*is_ready)(void *context);
	// Takes the clip over, to write it.
	void (*deliver)(void *context, struct clip *clip);
	void *context;
};

struct flight;

// It becomes the source's consumer, which fails only on an event that no file may hold. The source
// must state its window. `own_pid` and its children, other than a command, set nothing off.
struct flight *flight_create(const struct flight_options *options, const struct flight_hooks *hooks,
			     struct source *source, struct selection *selection, int32_t own_pid);

// Call it often, with the source flushed.
void flight_attend(struct flight *flight);

// The stalls that have set nothing off, as they came too soon after a file.
uint64_t flight_skipped(const struct flight *flight);

// Warns of a selection that matches no thread at present.
void flight_check_selection(const struct flight *flight, bool threads_too, struct report *report);

void flight_destroy(struct flight *flight);
