// SPDX-License-Identifier: GPL-2.0-or-later
// How exact totals are shared among the stacks that were drawn, and among samples.
#include <stdio.h>

#include "sim/random.h"
#include "stacks/scene.h"
#include "view/stacks/profile.h"

#define SHARES "blocked", "stack,total_ns,count,estimated"

START_TEST(losers_go_to_winners_by_what_each_stands_for)
{
	open_scene();
	lottery(0, 100);
	block(1000, 1010, "short", 100);  // it stands for 90 more, in 9 blocks
	block(2000, 2070, "middle", 100); // for 30 more
	block(3000, 3500, "long", 100);
	for (uint64_t at = 4000; at < 4800; at += 100)
		block(at, at + 10, NULL, 0);
	block(5000, 5200, NULL, 0); // it should have had one
	show_until(6000, &blocked_view);
	expect(shown(SHARES), "long 500 1 0; - 200 1 0; middle 90 1 1; short 70 9 1");
	expect(shown("reasons", "reason,total_ns,count,estimated"), "futex 860 12 0");
}

START_TEST(losers_go_only_to_stacks_of_their_own_kind)
{
	open_scene();
	lottery(0, 100);
	block(1000, 1010, "lock", 100);
	leave_cpu(2000, "S", IN_POLL);
	wake_and_run(2030);
	show_until(3000, &blocked_view);
	expect(shown("blocked", "reason,stack,total_ns,estimated"), "poll - 30 0; futex lock 10 0");
}

START_TEST(a_reason_that_the_draw_decides_is_an_estimate)
{
	open_scene();
	lottery(0, 100);
	leave_cpu(1000, "S", IN_READ);
	stack(1010, A, STACK_BLOCK, "pipe_read_[k]", 100);
	wake_and_run(1010);
	leave_cpu(2000, "S", IN_READ);
	wake_and_run(2030);
	show_until(3000, &blocked_view);
	expect(shown("reasons", "reason,total_ns,max_ns,estimated"), "pipe 40 - 1");
}

static uint64_t sum_of(const char *table_name, const char *stack_text)
{
	const struct table *table = shown_table(0, table_name);
	uint64_t ns = 0;

	for (size_t row = 0; row < table_row_count(table); row++) {
		const char *frames = shown_cell(table, row, "stack")->text;

		if (!stack_text || (frames && !strcmp(frames, stack_text)))
			ns += shown_cell(table, row, "total_ns")->number;
	}
	return ns;
}

// With a quantum that changes, and one block in some hundreds drawn.
START_TEST(shares_are_unbiased)
{
	static const struct {
		const char *name;
		uint64_t length, one_in;
	} sites[] = { { "tiny", 300, 1 },
		      { "small", 2000, 4 },
		      { "near", 60000, 200 },
		      { "long", 9000000, 20000 } };
	uint64_t truth[ARRAY_SIZE(sites)] = { 0 }, all = 0, now = 10;
	uint64_t random = 1;
	uint32_t quantum = 0;

	open_scene();
	for (uint64_t round = 0; round < 200000; round++) {
		if (round % 50000 == 0)
			lottery(now, quantum = round % 100000 ? 30000 : 100000);
		for (size_t i = 0; i < ARRAY_SIZE(sites); i++) {
			if (round % sites[i].one_in)
				continue;

			uint64_t length =
				sites[i].length / 2 + random_below(&random, sites[i].length);

			block(now, now + length,
			      random_below(&random, quantum) < length ? sites[i].name : NULL,
			      quantum);
			now += length + 10;
			truth[i] += length;
			all += length;
		}
	}
	show_until(now, &blocked_view);
	ck_assert_uint_eq(sum_of("blocked", NULL), all);
	for (size_t i = 0; i < ARRAY_SIZE(sites); i++)
		ck_assert_double_eq_tol((double)sum_of("blocked", sites[i].name) / (double)all,
					(double)truth[i] / (double)all, 0.015);
}

static void check_size(const void *state, UNUSED const struct books *books)
{
	ck_assert_uint_le(((const struct profile *)state)->ways.list.capacity, 2UL * WAY_LIMIT);
}

START_TEST(endless_stacks_lose_detail_and_no_time)
{
	uint64_t count = 3UL * WAY_LIMIT, now = 10;
	char name[32];

	open_scene();
	for (uint64_t i = 0; i < count; i++, now += 10) {
		snprintf(name, sizeof(name), "f%lu", i);
		block(now, now + 5, name, 0);
	}
	block(now, now + 1000, "latecomer", 0);
	viewing.inspect = check_size;
	show_until(now + 2000, &blocked_view);
	ck_assert_uint_eq(sum_of("blocked", NULL), 5 * count + 1000);
	ck_assert_uint_eq(sum_of("blocked", "latecomer"), 1000);
	ck_assert_ptr_nonnull(strstr(viewing.reports.items->warnings.items[0], "too many stacks"));
}

static void check_one_way_for_each_state(const void *state, UNUSED const struct books *books)
{
	const struct ways *ways = &((const struct profile *)state)->ways;
	size_t sleeps = 0;

	vector_each (way, &ways->list) {
		sleeps += way->key.kind == SPAN_SLEEP && way->key.syscall == IN_FUTEX;
		ck_assert_ptr_null(way->stake);
	}
	ck_assert_uint_eq(sleeps, 1);
}

START_TEST(a_profile_without_stacks_needs_no_room_for_wakers)
{
	int32_t waker = B;

	open_scene();
	for (uint64_t at = 100; at <= 5000; at += 100) {
		sched_switch(at, CPU1, waker, "R", 1000 + (int32_t)at);
		waker = 1000 + (int32_t)at;
		leave_cpu(at, "S", IN_FUTEX);
		sched_waking(at + 10, CPU1, waker, A, CPU0);
		sched_switch(at + 10, CPU0, IDLE, "R", A);
	}
	viewing.inspect = check_one_way_for_each_state;
	show_until(6000, &profile_view);
	ck_assert_uint_eq(sum_of("profile", "[sleep: futex]"), 500);
}

START_TEST(the_profile_holds_all_of_the_wall_time)
{
	open_scene();
	stack(10, A, STACK_RUNNING, "main;hot", 3);
	stack(20, A, STACK_RUNNING, "main;cool", 1);
	enter(30, CPU0, A, "NET_RX");
	stack(32, A, STACK_RUNNING, "main;bystander", 50);
	leave(37, CPU0, A, "NET_RX");
	leave_cpu(57, "S", IN_FUTEX);
	stack(60, A, STACK_RUNNING, "main;stale", 50);
	stack(80, A, STACK_BLOCK, "main;lock", 0);
	sched_waking(80, CPU1, B, A, CPU0);
	sched_switch(89, CPU0, IDLE, "R", A);
	show_until(100, &profile_view);
	expect(shown("profile", "stack,total_ns,estimated"),
	       "main;hot 46 1; main;lock;[sleep: futex] 23 0; main;cool 15 1; [wakeup_wait] 9 0; [softirq] 7 0");
}

START_TEST(time_on_an_isolated_cpu_goes_to_no_sample)
{
	open_scene();
	source_set_text(&script.tape.source, FACT_ISOLATED_CPUS, "1");
	stack(5, A, STACK_RUNNING, "set_up", 1);
	leave_cpu(10, "R", SYSCALL_NONE);
	sched_switch(10, CPU1, B, "S", A);
	show_until(100, &profile_view);
	expect(shown("profile", "stack,total_ns,estimated"), "[running] 90 0; set_up 10 1");
}

START_TEST(running_time_without_samples_stays_whole)
{
	open_scene();
	show_until(100, &profile_view);
	expect(shown("profile", "stack,total_ns,estimated"), "[running] 100 0");
}

START_TEST(threads_and_their_wakers_are_gathered_alike)
{
	open_scene();
	describe(EVENT_NAME, C, "b");
	block(10, 30, "lock", 0);
	sched_switch(35, CPU1, B, "R", C);
	leave_cpu(40, "S", IN_FUTEX);
	stack(45, A, STACK_BLOCK, "lock", 0);
	sched_waking(45, CPU1, C, A, CPU0);
	show_until(100, &blocked_view);
	expect(shown("blocked", "waker,waker_tid,total_ns"), "b 12 20; b 13 5");
	expect(shown("places", "woken_by,total_ns"), "b 25");
	viewing.selection.by = BY_NAME;
	show(&blocked_view);
	expect(shown("blocked", "waker,waker_tid,total_ns"), "b - 25");
}

TCase *sharing_case(void)
{
	return viewing_case("sharing",
			    (const TTest *[]){ losers_go_to_winners_by_what_each_stands_for,
					       losers_go_only_to_stacks_of_their_own_kind,
					       a_reason_that_the_draw_decides_is_an_estimate,
					       shares_are_unbiased,
					       endless_stacks_lose_detail_and_no_time,
					       a_profile_without_stacks_needs_no_room_for_wakers,
					       the_profile_holds_all_of_the_wall_time,
					       time_on_an_isolated_cpu_goes_to_no_sample,
					       running_time_without_samples_stays_whole,
					       threads_and_their_wakers_are_gathered_alike, NULL });
}
