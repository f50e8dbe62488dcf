// SPDX-License-Identifier: GPL-2.0-or-later
// `latency` on short traces whose every figure is known.
#include "latency/viewing.h"

static void name_threads(void)
{
	describe(EVENT_NAME, A, "a");
	describe(EVENT_NAME, B, "b");
	describe(EVENT_NAME, C, "c");
}

// A waits from 10 to 40 behind B and an interrupt, and B from 5 to 10 and from 40 to 50.
static void share_a_cpu(void)
{
	name_threads();
	sched_switch(0, CPU0, IDLE, "R", A);
	sched_waking(5, CPU0, A, B, CPU0);
	sched_switch(10, CPU0, A, "R+", B);
	enter(20, CPU0, B, "eth0");
	leave(23, CPU0, B, "eth0");
	sched_switch(40, CPU0, B, "R", A);
	sched_switch(50, CPU0, A, "S", B);
	sched_switch(60, CPU0, B, "S", IDLE);
}

START_TEST(waits_after_preemption_and_wakeup_count)
{
	share_a_cpu();
	show(&latency_view);
	expect(shown("latency", "name,waits,total,preempt_wait,p50,p99,max,max_at,holder"),
	       "a 1 30 30 30 30 30 10 b; b 2 15 10 5 10 10 40 a");
	expect(shown("overall", "waits,total,p50,max"), "3 45 10 30");
	expect(shown("holders", "name,kind,held,at_least"),
	       "b thread 27 27; a thread 15 15; eth0 hardirq 3 3");
	expect(shown("worst", "name,at,wait,cpu,after,waker,behind,holder_ns,others,cut"),
	       "a 10 30 0 preempt - b 90% 27 0 0; b 40 10 0 preempt - a 100% 10 0 0; "
	       "b 5 5 0 wakeup a a 100% 5 0 0");
}

START_TEST(an_interval_has_its_own_time_and_the_waits_that_end_in_it)
{
	share_a_cpu();
	script.options.interval = 15;
	show(&latency_view);
	expect(shown_in(0, "latency", "name,waits,total,max"), "a 0 5 -; b 1 5 5");
	expect(shown_in(1, "latency", "name,waits,total,p50,max_at"), "a 0 15 - -");
	expect(shown_in(1, "worst", "name"), "");
	expect(shown_in(2, "latency", "name,waits,total,max,max_at"), "a 1 10 30 10; b 0 5 - -");
	expect(shown_in(2, "worst", "name,at,wait,holder_ns,cut"), "a 10 30 27 0");
	expect(shown_in(2, "holders", "name,held"), "b 10; a 5");
}

START_TEST(a_wait_that_the_window_cuts_is_marked)
{
	share_a_cpu();
	script.options.from = (struct moment){ MOMENT_OFFSET, 15 };
	script.options.to = (struct moment){ MOMENT_OFFSET, 47 };
	show(&latency_view);
	expect(shown("worst", "name,at,wait,cut,behind"), "a 15 25 1 b 88%; b 40 7 1 a 100%");
}

START_TEST(a_wait_that_a_loss_cuts_is_marked)
{
	sched_switch(0, CPU0, A, "R", B);
	seen(8, CPU0, B);
	lost(CPU0, 1);
	sched_switch(50, CPU0, B, "S", A);
	show(&latency_view);
	expect(shown("latency", "waits,total"), "1 8");
	expect(shown("worst", "wait,cut"), "8 1");
}

// A waits 10 behind B on CPU0, then on CPU1 15 behind C and 5 beside nobody.
static void move_while_waiting(void)
{
	name_threads();
	seen(0, CPU1, C);
	sched_switch(0, CPU0, A, "R", B);
	sched_migrate(10, CPU0, B, A, CPU1);
	sched_switch(25, CPU1, C, "S", IDLE);
	sched_switch(30, CPU1, IDLE, "R", A);
}

START_TEST(a_wait_on_two_cpus_is_one_wait)
{
	move_while_waiting();
	show(&latency_view);
	expect(shown("latency", "waits,total,own_cpu_idle,idle_elsewhere"), "1 30 5 -");
	expect(shown("holders", "name,kind,held"), "c thread 15; b thread 10; idle idle 5");
	expect(shown("worst", "wait,cpu,holder,own_cpu_idle"), "30 1 c 5");
}

START_TEST(a_cpu_has_the_time_on_it_and_the_waits_that_end_on_it)
{
	move_while_waiting();
	viewing.selection.has_cpus = true;
	cpuset_add(&viewing.selection.cpus, CPU0);
	show(&latency_view);
	expect(shown("latency", "waits,total"), "0 10");
	expect(shown("worst", "wait"), "");

	viewing.selection.cpus = (struct cpuset){ { BIT(CPU1) } };
	show(&latency_view);
	expect(shown("latency", "waits,total,max"), "1 20 30");
}

START_TEST(only_an_allowed_idle_cpu_counts)
{
	describe(EVENT_AFFINITY, A, "0-1");
	describe(EVENT_AFFINITY, B, "0");
	seen(0, CPU1, IDLE);
	sched_switch(0, CPU0, A, "R", B);
	sched_switch(7, CPU1, IDLE, "R", C);
	sched_switch(10, CPU0, B, "R", A);
	sched_switch(11, CPU1, C, "S", IDLE);
	sched_switch(19, CPU0, A, "S", B);
	show(&latency_view);
	expect(shown("latency", "total,idle_elsewhere"), "10 7; 9 0");
	expect(shown("worst", "wait,idle_elsewhere"), "10 7; 9 0");
}

START_TEST(groups_merge_their_waits_and_their_holders)
{
	share_a_cpu();
	describe(EVENT_NAME, B, "a");
	viewing.selection.by = BY_NAME;
	show(&latency_view);
	expect(shown("latency", "tid,name,threads,waits,total,p50,max,max_at"),
	       "- a 2 3 45 10 30 10");
	expect(shown("holders", "name,threads,held"), "a 2 42; eth0 - 3");
}

START_TEST(the_target_is_all_that_waits_but_anyone_may_hold)
{
	set_target(B);
	share_a_cpu();
	show(&latency_view);
	expect(shown("latency", "name"), "b");
	expect(shown("worst", "name,wait"), "b 10; b 5");
	expect(shown("holders", "name,held"), "a 15");
}

START_TEST(the_last_name_selects)
{
	share_a_cpu();
	describe(EVENT_NAME, A, "was-a");
	describe(EVENT_NAME, B, "a");
	*vector_add(&viewing.selection.names) = "a";
	show(&latency_view);
	expect(shown("latency", "tid,waits,max"), "12 2 10");
	expect(shown("worst", "tid,wait,holder,others"), "12 10 - -");
}

START_TEST(the_histogram_runs_from_the_shortest_to_the_longest)
{
	static const uint64_t lengths[] = { 1999, 2000, 4999, 10000 };

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		sched_switch(i * NS_PER_MS, CPU0, A, "R", B);
		sched_switch(i * NS_PER_MS + lengths[i], CPU0, B, "S", A);
	}
	show(&latency_view);
	expect(shown("histogram", "from,to,count"),
	       "1000 2000 1; 2000 5000 2; 5000 10000 0; 10000 20000 1");
}

// With a second thread, the report would be past the limit on sums.
START_TEST(the_longest_possible_wait_has_a_band)
{
	sched_switch(0, CPU0, A, "R", IDLE);
	sched_switch(TIME_LIMIT - NS_PER_S, CPU0, IDLE, "R", A);
	show(&latency_view);
	expect(shown("histogram", "from,count"), "5000000000000000000 1");
}

START_TEST(without_wakeups_it_says_what_it_counts)
{
	script.tape.source.knows = 0;
	sched_switch(0, CPU0, A, "S", B);
	sched_switch(10, CPU0, B, "R", A);
	sched_switch(14, CPU0, A, "S", B);
	show(&latency_view);
	expect(shown("latency", "tid,waits,total"), "12 1 4");
	ck_assert_ptr_nonnull(
		strstr(viewing.reports.items[0].warnings.items[0], "only waits after preemption"));
}

static uint64_t take_turns(uint64_t now, unsigned rounds)
{
	for (; rounds--; now += 4) {
		sched_switch(now + 3, CPU0, B, "S", C);
		sched_switch(now + 4, CPU0, C, "S", B);
	}
	return now;
}

START_TEST(a_wait_longer_than_the_history_keeps_its_holders)
{
	name_threads();
	sched_switch(0, CPU0, A, "R", B);
	sched_switch(take_turns(0, 5000), CPU0, B, "S", A);
	show(&latency_view);
	expect(shown("latency", "waits,total"), "1 20000");
	expect(shown("holders", "name,held"), "b 15000; c 5000");
	expect(shown("worst", "behind"), "b 75%");
}

START_TEST(a_wait_found_too_late_for_the_history_has_unknown_holders)
{
	name_threads();
	sched_switch(0, CPU0, A, "R+|I", B);
	sched_switch(take_turns(0, 5000), CPU0, B, "S", A);
	show(&latency_view);
	expect(shown("latency", "waits,total,holder"), "1 20000 -");
	expect(shown("holders", "name,kind,held"), "- unknown 17952; b thread 1536; c thread 512");
	expect(shown("worst", "behind"), "-");
}

START_TEST(holders_that_do_not_fit_make_the_rest_lower_bounds)
{
	name_threads();
	sched_switch(0, CPU0, A, "R", B);
	sched_switch(900, CPU0, B, "S", 100);
	for (int i = 0; i < 100; i++)
		sched_switch(901 + i, CPU0, 100 + i, "S", i < 99 ? 101 + i : A);
	viewing.request.top = 1;
	show(&latency_view);

	const struct table *holders = shown_table(0, "holders");

	ck_assert_int_eq(shown_cell(holders, 0, "held")->type, VALUE_NULL);
	ck_assert_int_eq(shown_cell(holders, 0, "at_least")->number, 900);
	expect(shown_cell(holders, 1, "kind")->text, "others");
	expect(shown("worst", "behind"), "b >=90%");
}

Suite *test_suite(void)
{
	Suite *suite = suite_create("latency-waits");
	const TTest *const tests[] = {
		waits_after_preemption_and_wakeup_count,
		an_interval_has_its_own_time_and_the_waits_that_end_in_it,
		a_wait_that_the_window_cuts_is_marked,
		a_wait_that_a_loss_cuts_is_marked,
		a_wait_on_two_cpus_is_one_wait,
		a_cpu_has_the_time_on_it_and_the_waits_that_end_on_it,
		only_an_allowed_idle_cpu_counts,
		groups_merge_their_waits_and_their_holders,
		the_target_is_all_that_waits_but_anyone_may_hold,
		the_last_name_selects,
		the_histogram_runs_from_the_shortest_to_the_longest,
		the_longest_possible_wait_has_a_band,
		without_wakeups_it_says_what_it_counts,
		a_wait_longer_than_the_history_keeps_its_holders,
		a_wait_found_too_late_for_the_history_has_unknown_holders,
		holders_that_do_not_fit_make_the_rest_lower_bounds,
		NULL,
	};

	suite_add_tcase(suite, viewing_case("waits", tests));
	return suite;
}
