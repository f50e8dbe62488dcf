// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/drain.h"

#include <stdbool.h>
#include <stdlib.h>

#include "source/live/lane_order.h"

// A CPU's clock may be a little behind ours.
#define CLOCK_SLACK_NS 5000
// A writer on another CPU finishes its record within this many looks, unless it is interrupted.
#define COMMIT_SPINS 2000
// With this many bytes of stacks still to be named, more are left to overflow their rings.
#define BACKLOG_LIMIT (32 << 20)

// Records are sorted a window of time at once, small enough to stay in the processor's cache.
#define WINDOW_RECORDS 4096
#define WINDOW_RECORDS_PER_LANE 8 // each window looks at every lane
#define BATCH_RECORDS 128

// Bodies up to this size are reused. A large machine sends one with each migration.
#define SMALL_BODY_SLOTS 5
// How far ahead memory is fetched.
#define BODIES_AHEAD 8
#define SLOTS_AHEAD 64

// One ring's records on their way out.
struct lane {
	struct ring *ring;
	unsigned cpu, shift;
	enum record_type overflow;
	uint64_t tail;
	uint64_t complete_until;       // no record up to this time is still to be collected
	uint64_t dropped;              // those that we have reported
	VECTOR(struct record) pending; // in time order
	size_t delivered;
	size_t most; // pending at once, since the last trimming
};

struct window {
	uint64_t from, to; // both included
};

void drain_add(struct drain *drain, const struct ring_set *set)
{
	for (unsigned cpu = 0; cpu < set->count; cpu++)
		*vector_add(&drain->lanes) = (struct lane){ .ring = ring_of(set, cpu),
							    .cpu = cpu,
							    .shift = set->shift,
							    .overflow = set->overflow };
}

static bool has_body(uint32_t commit)
{
	return COMMIT_TYPE(commit) >= RECORD_IDENTITY;
}

// An interrupt can come between taking a slot and reading the clock, so a few are out of order.
static inline struct record *insert(struct lane *lane, const struct record *record)
{
	struct record *place = &lane->pending.items[lane->pending.count++];

	for (; place > lane->pending.items && unlikely(place[-1].time > record->time); place--)
		*place = place[-1];
	*place = *record;
	return place;
}

static void make_room(struct lane *lane, size_t more)
{
	size_t kept = lane->pending.count - lane->delivered;

	if (lane->delivered)
		memmove(lane->pending.items, lane->pending.items + lane->delivered,
			kept * sizeof(struct record));
	lane->pending.count = kept;
	lane->delivered = 0;
	lane->most = MAX(lane->most, kept + more);
	if (kept + more > lane->pending.capacity) {
		lane->pending.capacity = MAX(kept + more, lane->pending.capacity * 2);
		lane->pending.items = xreallocarray(lane->pending.items, lane->pending.capacity,
						    sizeof(struct record));
	}
}

// 0 if the record at `position` is not whole yet.
static uint32_t await_commit(const struct record *record, uint64_t position, unsigned ring_shift)
{
	for (int spin = 0; spin < COMMIT_SPINS; spin++) {
		uint32_t commit = __atomic_load_n(&record->commit, __ATOMIC_ACQUIRE);

		if (likely(commit && commit >> 16 == COMMIT(position >> ring_shift, 0, 0) >> 16))
			return commit;
	}
	return 0;
}

static inline void prefetch_body(const char *body)
{
	__builtin_prefetch(body);
	__builtin_prefetch(body + 2 * SLOT_SIZE);
	__builtin_prefetch(body + (SMALL_BODY_SLOTS - 1) * SLOT_SIZE - 1);
}

static void *take_body(struct drain *drain, struct record *record, unsigned slots)
{
	void *body;

	if (slots <= SMALL_BODY_SLOTS && drain->spare_count) {
		void **spares = drain->spare_bodies.items;

		body = spares[--drain->spare_count];
		prefetch_body(spares[drain->spare_count - MIN(drain->spare_count, BODIES_AHEAD)]);
	} else {
		body = xreallocarray(NULL, MAX(slots, SMALL_BODY_SLOTS) - 1, SLOT_SIZE);
	}
	drain->body_slots += slots;
	for (unsigned i = 1; i < slots; i++) {
		memcpy((struct record *)body + i - 1, &record[i], SLOT_SIZE);
		record[i].commit = 0; // in a later lap these bytes must not pass for a commit
	}
	return body;
}

static void drop_body(struct drain *drain, const struct record *record)
{
	unsigned slots = COMMIT_SLOTS(record->commit);

	drain->body_slots -= slots;
	if (slots > SMALL_BODY_SLOTS) {
		free(record->body);
		return;
	}
	vector_grow(&drain->spare_bodies, drain->spare_count + 1);
	drain->spare_bodies.items[drain->spare_count++] = record->body;
}

// Frees what is only kept to be used again.
static void release_spares(struct drain *drain)
{
	while (drain->spare_count)
		free(drain->spare_bodies.items[--drain->spare_count]);
	free(drain->spare_bodies.items);
	free(drain->turns.items);
	memset(&drain->spare_bodies, 0, sizeof(drain->spare_bodies));
	memset(&drain->turns, 0, sizeof(drain->turns));
}

static void add_overflow(struct lane *lane, uint64_t time, uint64_t dropped)
{
	insert(lane, &(struct record){
			     .time = time,
			     .commit = lane->overflow,
			     .amount = dropped,
		     });
}

static void collect_lane(struct drain *drain, struct lane *lane, uint64_t now)
{
	struct ring *ring = lane->ring;
	// In this order: the head of a ring that is shut stands still.
	uint64_t shut_at = __atomic_load_n(&ring->shut_at, __ATOMIC_ACQUIRE);
	uint64_t head = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);
	uint64_t capacity = UINT64_C(1) << lane->shift;

	make_room(lane, head - lane->tail + 1);
	for (uint64_t at = lane->tail; at < MIN(head, lane->tail + SLOTS_AHEAD); at += 2)
		__builtin_prefetch(&ring->slots[at & (capacity - 1)]);
	while (lane->tail < head) {
		struct record *record = &ring->slots[lane->tail & (capacity - 1)];
		uint32_t commit = await_commit(record, lane->tail, lane->shift);

		if (unlikely(!commit))
			break;
		__builtin_prefetch(record + SLOTS_AHEAD);

		struct record *copy = insert(lane, record);

		__builtin_prefetch(copy + SLOTS_AHEAD / 2, 1);
		if (unlikely(has_body(commit)))
			copy->body = take_body(drain, record, COMMIT_SLOTS(commit));
		lane->tail += COMMIT_SLOTS(commit);
	}
	__atomic_store_n(&ring->limit, lane->tail + capacity, __ATOMIC_RELEASE);
	if (lane->tail < head)
		return;
	lane->complete_until = now - CLOCK_SLACK_NS;
	if (!shut_at)
		return;
	__atomic_store_n(&ring->shut_at, 0, __ATOMIC_SEQ_CST);

	uint64_t dropped = __atomic_load_n(&ring->dropped, __ATOMIC_SEQ_CST);
	const struct record *end = lane->pending.items + lane->pending.count;

	add_overflow(lane, MAX(shut_at, lane->pending.count ? end[-1].time : 0),
		     dropped - lane->dropped);
	lane->dropped = dropped;
}

void drain_collect(struct drain *drain, uint64_t now)
{
	bool is_behind = drain->body_slots > BACKLOG_LIMIT / SLOT_SIZE;

	vector_each (lane, &drain->lanes)
		if (!is_behind || lane->overflow != RECORD_STACKS_DROPPED)
			collect_lane(drain, lane, now);
}

void drain_trim(struct drain *drain)
{
	vector_each (lane, &drain->lanes) {
		size_t room = 2 * MAX(lane->most, lane->pending.count + 1);

		lane->most = 0;
		if (lane->pending.capacity < 2 * room)
			continue;
		lane->pending.capacity = room;
		lane->pending.items =
			xreallocarray(lane->pending.items, room, sizeof(struct record));
	}
	release_spares(drain);
}

void drain_mark_offline(struct drain *drain, unsigned cpu)
{
	struct lane *lane = &drain->lanes.items[cpu];

	make_room(lane, 1);

	size_t count = lane->pending.count;

	insert(lane, &(struct record){
			     .time = count ? lane->pending.items[count - 1].time : drain->watermark,
			     .commit = RECORD_OFFLINE,
		     });
}

void drain_give_up(struct drain *drain, uint64_t now)
{
	vector_each (lane, &drain->lanes) {
		if (lane->complete_until >= now)
			continue;
		make_room(lane, 1);
		add_overflow(lane, lane->complete_until, lane->ring->head - lane->tail);
		lane->complete_until = now;
	}
}

// The next window, from the earliest record on. False if there is none up to `limit`.
static bool choose_window(const struct drain *drain, uint64_t limit, struct window *window)
{
	size_t wanted = MAX(WINDOW_RECORDS, WINDOW_RECORDS_PER_LANE * drain->lanes.count),
	       total = 0;
	uint64_t from = UINT64_MAX, last = 0;

	vector_each (lane, &drain->lanes) {
		size_t left = lane->pending.count - lane->delivered;

		if (!left)
			continue;

		const struct record *records = lane->pending.items + lane->delivered;

		from = MIN(from, records[0].time);
		last = MAX(last, records[left - 1].time);
		total += left;
		// A burst must not make a window of any size.
		if (left > wanted)
			limit = MIN(limit, records[wanted].time);
	}
	if (!total || from > limit)
		return false;

	uint64_t span = (last - from) / (total / wanted + 1);

	*window = (struct window){ from, MIN(limit, from + MIN(span, UINT32_MAX)) };
	return true;
}

// Lists the window's records, lane by lane, and returns their number.
static size_t list_turns(struct drain *drain, struct window window)
{
	size_t count = 0;

	vector_each (lane, &drain->lanes) {
		const struct record *records = lane->pending.items;
		size_t end = lane->pending.count;
		uint32_t index = lane - drain->lanes.items;

		for (size_t i = lane->delivered; i < end && records[i].time <= window.to; i++) {
			if (unlikely(count == drain->turns.count))
				vector_grow(&drain->turns, count + WINDOW_RECORDS);
			drain->turns.items[count++] =
				(struct lane_turn){ records[i].time - window.from, index };
		}
	}
	vector_grow(&drain->turns, 2 * count); // room to sort them in
	return count;
}

// They are copied first: that overlaps their cache misses, and a collection may move the lanes'
// own.
static void deliver_batch(struct drain *drain, const struct lane_turn *turns, size_t count,
			  record_consumer *consume, void *context)
{
	struct record records[BATCH_RECORDS];
	struct lane *lanes = drain->lanes.items;
	uint8_t with_body[BATCH_RECORDS];
	size_t bodies = 0;

	for (size_t i = 0; i < count; i++) {
		struct lane *lane = &lanes[turns[i].lane];

		records[i] = lane->pending.items[lane->delivered++];
	}
	for (size_t i = 0; i < count; i++) {
		with_body[bodies] = i;
		bodies += has_body(records[i].commit);
	}
	for (size_t i = 0; i < bodies; i++)
		prefetch_body(records[with_body[i]].body);
	if (drain->foresee)
		drain->foresee(drain->foresee_context, records, count);
	for (size_t i = 0; i < count; i++)
		consume(context, lanes[turns[i].lane].cpu, &records[i]);
	for (size_t i = 0; i < bodies; i++)
		drop_body(drain, &records[with_body[i]]);
}

void drain_deliver(struct drain *drain, uint64_t limit, record_consumer *consume, void *context)
{
	vector_each (lane, &drain->lanes)
		limit = MIN(limit, lane->complete_until);
	for (struct window window; choose_window(drain, limit, &window);) {
		size_t count = list_turns(drain, window);
		const struct lane_turn *turns =
			lane_turns_sort(drain->turns.items, count, window.to - window.from);

		for (size_t done = 0; done < count; done += BATCH_RECORDS)
			deliver_batch(drain, turns + done, MIN(count - done, BATCH_RECORDS),
				      consume, context);
	}
	drain->watermark = MAX(drain->watermark, limit);
}

void drain_release(struct drain *drain)
{
	vector_each (lane, &drain->lanes) {
		for (size_t i = lane->delivered; i < lane->pending.count; i++)
			if (has_body(lane->pending.items[i].commit))
				free(lane->pending.items[i].body);
		free(lane->pending.items);
	}
	release_spares(drain);
	free(drain->lanes.items);
}
