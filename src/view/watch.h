// SPDX-License-Identifier: GPL-2.0-or-later
// Watches spans for stalls that pass a threshold, and follows one at a time to its end.
#pragma once

#include "ledger/ledger.h"
#include "view/roles.h"
#include "view/selection.h"
#include "view/stall.h"

enum watch_state {
	WATCH_ARMED,
	WATCH_FOLLOWING, // it has a stall; the caller decides when that is over
	WATCH_RESTING,   // stalls that end are only counted; those that go on have their turn later
};

// Zero one, then set the first four.
struct watch {
	uint64_t thresholds[STALL_KIND_COUNT]; // 0 for none
	struct selection *selection;
	int32_t own_pid;  // whose threads and children never count
	bool has_command; // the target is such a child, and does count

	enum watch_state state;
	struct stall stall;           // as at the last look
	uint64_t further;             // stalls found while following
	uint64_t skipped;             // and while resting
	bool further_goes_on;         // one of the former does, as at the last look
	struct stall longest_further; // of those that have ended; zeroed if none has
	// The earliest start of a further stall, or of one that awaits the end of the rest; or 0.
	uint64_t others_from;

	// Private.
	int32_t own_kernel_pid; // 0 until it is found
	uint32_t row, longest_further_row;
	uint64_t rest_until;
	uint64_t followed;  // how many so far
	uint64_t booked_to; // as far as closed spans confirm the stall
	VECTOR(struct watched) threads;
	struct roles roles;
};

// What the ledger must send.
unsigned watch_span_kinds(const struct watch *watch, unsigned knows);

void watch_fold(struct watch *watch, const struct books *books, const struct span *spans,
		size_t count);

// Looks at the spans that are still open. A stall that has turned out to be something else, as
// after a loss, is given up, and a further one takes its place.
void watch_look(struct watch *watch, const struct ledger *ledger);

// Has done with the stall that it follows. No other is followed before `until`.
void watch_rest(struct watch *watch, uint64_t until);

// For a row that is about to go to another thread.
void watch_forget(struct watch *watch, uint32_t row);

void watch_release(struct watch *watch);
