// SPDX-License-Identifier: GPL-2.0-or-later
// The histogram and the table of leaders, against plain arithmetic.
#include <inttypes.h>

#include "base/cleanup.h"
#include "ledger/outcome.h"
#include "sim/random.h"
#include "view/latency/histogram.h"
#include "view/latency/leaders.h"

START_TEST(buckets_adjoin_and_are_narrow)
{
	for (unsigned bucket = 0; bucket + 1 < BUCKET_COUNT; bucket++) {
		uint64_t first = bucket_floor(bucket), last = bucket_floor(bucket + 1) - 1;

		require(bucket_of(first) == bucket && bucket_of(last) == bucket,
			"bucket %u does not run from %" PRIu64 " to %" PRIu64, bucket, first, last);
		require(last - first <= first / 50, "bucket %u is too wide", bucket);
	}
	ck_assert_uint_lt(bucket_of(TIME_LIMIT), BUCKET_COUNT);
}

START_TEST(round_durations_are_edges)
{
	for (unsigned exponent = 0; exponent < 19; exponent++) {
		for (uint64_t digit = 1; digit <= 9; digit++) {
			uint64_t ns = digit * powers_of_ten[exponent];

			ck_assert_uint_eq(bucket_floor(bucket_of(ns)), ns);
		}
	}
}

static int compare_lengths(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

// On both sides of the change from samples to counts.
static const size_t sample_sizes[] = { 1, 2, 13, 100, 767, 768, 771, 50000 };

START_TEST(every_rank_is_within_two_percent_below)
{
	size_t count = sample_sizes[_i];
	AUTO_FREE uint64_t *lengths = xcalloc(count, sizeof(*lengths));
	struct histogram halves[2] = { 0 };
	struct distribution sum = { 0 };
	uint64_t random = _i;

	// They spread out late, so that the counts have to move both ways.
	for (size_t i = 0; i < count; i++) {
		unsigned shift = i < 5000 ? 20 : random_below(&random, 52);

		lengths[i] = (uint64_t)random_below(&random, 4096) << shift;
		histogram_add(&halves[i % 2], lengths[i]);
	}
	distribution_add(&sum, &halves[0]);
	distribution_clear(&sum);
	for (int half = 0; half < 2; half++) {
		distribution_add(&sum, &halves[half]);
		histogram_release(&halves[half]);
	}
	qsort(lengths, count, sizeof(*lengths), compare_lengths);
	ck_assert_uint_eq(sum.count, count);
	for (size_t i = 0; i < count; i += 1 + count / 2000) {
		uint64_t found = distribution_at(&sum, i + 1);

		require(found <= lengths[i] && lengths[i] - found <= lengths[i] / 50,
			"rank %zu is %" PRIu64 ", not %" PRIu64, i + 1, lengths[i], found);
	}
}

START_TEST(counts_outgrow_a_byte_and_then_move)
{
	static const struct {
		uint64_t ns, count;
	} heaps[] = { { 5000, 70000 }, { 20, 255 }, { 9000000, 256 }, { 200, 257 } };
	struct histogram histogram = { 0 };
	struct distribution sum = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(heaps); i++)
		for (uint64_t n = 0; n < heaps[i].count; n++)
			histogram_add(&histogram, heaps[i].ns);
	distribution_add(&sum, &histogram);
	histogram_release(&histogram);
	for (size_t i = 0; i < ARRAY_SIZE(heaps); i++)
		ck_assert_uint_eq(distribution_between(&sum, heaps[i].ns, 2 * heaps[i].ns),
				  heaps[i].count);
}

START_TEST(percentiles_take_the_nearest_rank)
{
	ck_assert_uint_eq(distribution_rank(&(struct distribution){ .count = 0 }, 500), 0);
	ck_assert_uint_eq(distribution_rank(&(struct distribution){ .count = 1 }, 500), 1);
	ck_assert_uint_eq(distribution_rank(&(struct distribution){ .count = 4 }, 500), 2);
	ck_assert_uint_eq(distribution_rank(&(struct distribution){ .count = 5 }, 500), 3);
	ck_assert_uint_eq(distribution_rank(&(struct distribution){ .count = 99 }, 990), 99);
	ck_assert_uint_eq(distribution_rank(&(struct distribution){ .count = 100 }, 990), 99);
}

START_TEST(a_late_leader_in_small_pieces_gets_in)
{
	struct leader items[4];
	struct leaders leaders = { items, .room = ARRAY_SIZE(items) };
	uint64_t found = 0;

	for (uint32_t key = 1; key <= 4; key++)
		leaders_add(&leaders, key, 100);
	for (uint32_t i = 0; i < 1000; i++) {
		leaders_add(&leaders, 0, 10);
		leaders_add(&leaders, 10 + i, 10);
	}
	vector_each (leader, &leaders)
		found += leader->key ? 0 : leader->ns;
	ck_assert_uint_le(found, 10000);
	ck_assert_uint_ge(found, 9500);
}

Suite *test_suite(void)
{
	Suite *suite = suite_create("latency-parts");
	TCase *all = tcase_create("all");

	tcase_add_test(all, buckets_adjoin_and_are_narrow);
	tcase_add_test(all, round_durations_are_edges);
	tcase_add_loop_test(all, every_rank_is_within_two_percent_below, 0,
			    ARRAY_SIZE(sample_sizes));
	tcase_add_test(all, counts_outgrow_a_byte_and_then_move);
	tcase_add_test(all, percentiles_take_the_nearest_rank);
	tcase_add_test(all, a_late_leader_in_small_pieces_gets_in);
	tcase_set_timeout(all, 60);
	suite_add_tcase(suite, all);
	return suite;
}
