// SPDX-License-Identifier: GPL-2.0-or-later
#include "counters/counters.h"

#define ROUNDS 100

// A and B, the target, each sleep on a CPU of their own. Then C, which is not, takes a turn.
static void ping_pong(void)
{
	script.tape.source.knows |= KNOWS_SWITCH_COUNTERS | KNOWS_MIGRATIONS;
	set_target(A);
	process(B, A, 1);
	mark(0, EVENT_WINDOW_OPEN);
	for (unsigned i = 0; i < 2 * ROUNDS; i++) {
		sched_switch(MS(2 * i + 1), i % 2, IDLE, "R", A + i % 2);
		sched_switch(MS(2 * i + 2), i % 2, A + i % 2, "S", IDLE);
	}
	sched_migrate(MS(500), CPU0, IDLE, A, CPU1);
	sched_switch(MS(500), CPU0, IDLE, "R", C);
	sched_switch(MS(501), CPU0, C, "R", IDLE);
}

static void close_with_ctxt(uint64_t ctxt)
{
	counter(MS(1000), COUNTER_SWITCHES, CPU_UNKNOWN, NOBODY, ctxt);
	mark(MS(1000), EVENT_WINDOW_CLOSE);
	show(&switches_view);
}

START_TEST(the_idle_task_makes_the_factor_of_two)
{
	ping_pong();
	close_with_ctxt(402);
	expect(shown("items", "item,traced,reported,voluntary,involuntary,per_second,migrations"),
	       "target 200 200 200 0 200 1; other 1 1 0 1 1 0; idle 201 - - - 201 -; "
	       "total 402 402 - - 402 1");
	expect(shown("findings", "id"), "idle_switches");
	ck_assert(strstr(shown("findings", "text"), "counts 402 switches, 2.0 times the 200 that"));
	expect(shown("threads", "tid,traced,migrations"), "12 100 0; 11 100 1");
	expect(shown("pairs", "from_tid,to_tid,count"), "- 12 100; - 11 100; 12 - 100; 11 - 100");
}
END_TEST

START_TEST(switches_that_only_the_kernel_saw_are_reported_and_not_traced)
{
	ping_pong();
	add_event((struct event){ .time = MS(600),
				  .type = EVENT_UNSEEN_SWITCHES,
				  .cpu = CPU_UNKNOWN,
				  .unseen = { A, 3, 2 } });
	close_with_ctxt(412);
	expect(shown("items", "traced,reported,reported_voluntary,reported_involuntary"),
	       "200 205 203 2; 1 1 0 1; 201 - - -; 402 412 - -");
	expect(shown("findings", "id"), "idle_switches; unseen_switches; total_differs");
	ck_assert(strstr(shown("findings", "text"), "vmstat counts 412 switches, 2.1 times"));
}
END_TEST

START_TEST(filters_pick_the_target_and_the_cpus)
{
	ping_pong();
	*vector_add(&viewing.selection.tids) = B;
	close_with_ctxt(402);
	expect(shown("items", "traced,reported"), "100 100; 101 101; 201 -; 402 402");
	viewing.selection.has_cpus = true;
	cpuset_add(&viewing.selection.cpus, CPU1);
	show(&switches_view);
	expect(shown("items", "traced,reported"), "100 -; 0 -; 100 -; 200 -");
	expect(shown("findings", "id"), "");
}
END_TEST

START_TEST(intervals_count_each_switch_once)
{
	ping_pong();
	script.options.interval = MS(101);
	close_with_ctxt(402);
	expect(shown_in(0, "items", "traced,reported"), "50 50; 0 0; 51 -; 101 -");
	expect(shown_in(0, "pairs", "count"), "26; 25; 25; 25");
	expect(shown_in(1, "items", "traced"), "51; 0; 50; 101");
}
END_TEST

START_TEST(wait4s_figure_is_for_the_whole_command)
{
	ping_pong();
	source_set_number(&script.tape.source, FACT_COMMAND_WALL, MS(900));
	source_set_number(&script.tape.source, FACT_COMMAND_VOLUNTARY, 198);
	source_set_number(&script.tape.source, FACT_COMMAND_INVOLUNTARY, 1);
	close_with_ctxt(402);
	expect(shown("items", "rusage"), "199; -; -; -");
	script.options.to = (struct moment){ MOMENT_OFFSET, MS(800) };
	show(&switches_view);
	expect(shown("items", "rusage,reported"), "- 200; - 1; - -; - -");
}
END_TEST

START_TEST(a_trace_has_no_counters_and_may_not_say_who_left)
{
	sched_switch(0, CPU0, NOBODY, "S", A);
	sched_switch(10, CPU0, A, "R+|I", B);
	sched_switch(10, CPU0, A, "R+|I", B);
	sched_switch(20, CPU0, B, "S", A);
	show(&switches_view);
	expect(shown("items", "item,traced,reported,voluntary,involuntary,migrations"),
	       "target 0 - 0 0 -; other 2 - 1 1 -; idle 0 - - - -; unknown 1 - - - -; total 3 - - - -");
	expect(shown("pairs", "from_tid,to_tid,count"), "11 12 1; 12 11 1");
}
END_TEST

START_TEST(a_source_that_follows_certain_threads_has_no_total)
{
	ping_pong();
	source_set_text(&script.tape.source, FACT_COVERAGE, "certain processes");
	close_with_ctxt(999);
	expect(shown("items", "traced,reported"), "200 200; - -; - -; - 999");
	expect(shown("findings", "id"), "");
}
END_TEST

TCase *switches_case(void)
{
	const TTest *const tests[] = {
		the_idle_task_makes_the_factor_of_two,
		switches_that_only_the_kernel_saw_are_reported_and_not_traced,
		filters_pick_the_target_and_the_cpus,
		intervals_count_each_switch_once,
		wait4s_figure_is_for_the_whole_command,
		a_trace_has_no_counters_and_may_not_say_who_left,
		a_source_that_follows_certain_threads_has_no_total,
		NULL,
	};

	return viewing_case("switches", tests);
}
