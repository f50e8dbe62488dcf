// SPDX-License-Identifier: GPL-2.0-or-later
// The reading side of the rings: empties them, and merges their records into time order.
#pragma once

#include "base/vector.h"
#include "source/live/record.h"

// `body` is set for the record types that have one. drain_collect() may run meanwhile.
typedef void record_consumer(void *context, unsigned cpu, const struct record *record);

// A zeroed one has no rings.
struct drain {
	// If set, it is shown records just before they are delivered, to fetch what they will need.
	void (*foresee)(void *context, const struct record *records, size_t count);
	void *foresee_context;

	size_t body_slots;  // collected, and not yet delivered
	uint64_t watermark; // every record up to this time has been delivered

	// Private.
	VECTOR(struct lane) lanes;
	VECTOR(struct lane_turn) turns;
	VECTOR(void *) spare_bodies;
	size_t spare_count; // of those, from the first
};

void drain_add(struct drain *drain, const struct ring_set *set);

// Frees the rings' slots. `now` must have been read before the call.
void drain_collect(struct drain *drain, uint64_t now);

// Gives back the room that has not been needed since the last call, as after a stall.
void drain_trim(struct drain *drain);

// Adds a RECORD_OFFLINE after the last record that is collected from a CPU's first ring.
void drain_mark_offline(struct drain *drain, unsigned cpu);

// Delivers, in time order, what is collected and can no longer be preceded, but none after `limit`.
void drain_deliver(struct drain *drain, uint64_t limit, record_consumer *consume, void *context);

// Stops waiting for records that were begun before `now` and never finished; each is an overflow.
void drain_give_up(struct drain *drain, uint64_t now);

void drain_release(struct drain *drain);
