// SPDX-License-Identifier: GPL-2.0-or-later
// The order in which the drain delivers: by time, then by CPU, then as they were written.
#include <stdlib.h>

#include "harness.h"
#include "sim/random.h"
#include "source/live/drain.h"

#define RING_SHIFT 14
#define ROUND_RECORDS 6000 // they fit a ring
#define ROUNDS 6

static const struct pace {
	unsigned cpus;
	uint32_t longest_step;
	uint32_t odds_of_pause; // one of over a minute; 0 for never
	bool is_lopsided;       // one CPU writes nearly all
} paces[] = {
	{ 1, 100 },
	{ 2, 0 },
	{ 2, 1 },
	{ 2, 3000 },
	{ 70, 1 },
	{ 70, 100 },
	{ 70, 1000000000 },
	{ 70, 100, 2000 },
	{ 2, 1, 0, true },
	{ 5, 100, 0, true },
	{ 5, 1, 5000, true },
};

static struct {
	struct drain drain;
	struct ring_set rings;
	uint64_t now, random, written, delivered, limit;
	struct record last;
	unsigned last_cpu;
} rig;

static void write_record(unsigned cpu)
{
	struct ring *ring = ring_of(&rig.rings, cpu);
	struct record *record = &ring->slots[ring->head % BIT(RING_SHIFT)];
	bool has_body = random_one_in(&rig.random, 8);

	*record = (struct record){
		.time = rig.now,
		.commit = COMMIT(ring->head >> RING_SHIFT, 1 + has_body,
				 has_body ? RECORD_HANDLER_NAME : RECORD_CURRENT),
		.current = (int32_t)++rig.written,
	};
	if (has_body)
		record[1] = (struct record){ .time = rig.written };
	ring->head += 1 + has_body;
}

static void write_round(const struct pace *pace)
{
	for (int i = 0; i < ROUND_RECORDS; i++) {
		bool anywhere = !pace->is_lopsided || random_one_in(&rig.random, 500);

		rig.now += random_below(&rig.random, pace->longest_step + 1);
		if (pace->odds_of_pause && random_one_in(&rig.random, pace->odds_of_pause))
			rig.now += 100 * NS_PER_S;
		write_record(anywhere ? random_below(&rig.random, pace->cpus) : 1);
	}
}

static bool follows_last(unsigned cpu, const struct record *record)
{
	if (record->time != rig.last.time)
		return record->time > rig.last.time;
	return cpu != rig.last_cpu ? cpu > rig.last_cpu : record->current > rig.last.current;
}

static void check_record(UNUSED void *context, unsigned cpu, const struct record *record)
{
	if (!follows_last(cpu, record) || record->time > rig.limit)
		ck_abort_msg("record %d is out of order", record->current);
	if (COMMIT_TYPE(record->commit) == RECORD_HANDLER_NAME &&
	    *(const uint64_t *)record->body != (uint64_t)record->current)
		ck_abort_msg("record %d has another's body", record->current);
	rig.last = *record;
	rig.last_cpu = cpu;
	// As the thread does that stands in while a stack is named.
	if (++rig.delivered % 1000 == 0)
		drain_collect(&rig.drain, rig.now + NS_PER_MS);
}

START_TEST(every_record_comes_once_and_in_order)
{
	const struct pace *pace = &paces[_i];
	size_t size = sizeof(struct ring) + (BIT(RING_SHIFT) + SPARE_SLOTS) * SLOT_SIZE;

	memset(&rig, 0, sizeof(rig));
	rig.now = NS_PER_S;
	rig.rings = (struct ring_set){ xcalloc(pace->cpus, size), size, pace->cpus, RING_SHIFT };
	drain_add(&rig.drain, &rig.rings);
	for (int round = 0; round < ROUNDS; round++) {
		uint64_t start = rig.now;

		write_round(pace);
		drain_collect(&rig.drain, rig.now + NS_PER_MS);
		rig.limit = start + (rig.now - start) / 2;
		rig.now++;
		write_round(pace);
		drain_deliver(&rig.drain, rig.limit, check_record, NULL);
		drain_collect(&rig.drain, rig.now + NS_PER_MS);
		drain_trim(&rig.drain);
	}
	rig.limit = rig.now;
	drain_deliver(&rig.drain, rig.limit, check_record, NULL);
	ck_assert_uint_eq(rig.delivered, rig.written);
	ck_assert_uint_eq(rig.drain.body_slots, 0);
	drain_release(&rig.drain);
	free(rig.rings.memory);
}

Suite *test_suite(void)
{
	Suite *suite = suite_create("merging the rings");
	TCase *tests = tcase_create("all");

	tcase_set_timeout(tests, 60);
	tcase_add_loop_test(tests, every_record_comes_once_and_in_order, 0, ARRAY_SIZE(paces));
	suite_add_tcase(suite, tests);
	return suite;
}
