// SPDX-License-Identifier: GPL-2.0-or-later
// What sets the recorder off, what the file then holds, and what its summary says.
#include <inttypes.h>

#include "base/cleanup.h"
#include "flight/rig.h"
#include "latency/viewing.h"

#define MS(time) (1000 * NS_PER_S + (time)*NS_PER_MS)
#define HEARTBEAT_MS 5

static struct rig rig;
static uint64_t heartbeat; // the time that the script has reached

// Watermarks, up to this time, which it returns.
static uint64_t at(uint64_t ms)
{
	for (; heartbeat + HEARTBEAT_MS < ms; heartbeat += HEARTBEAT_MS)
		mark(MS(heartbeat + HEARTBEAT_MS), EVENT_WATERMARK);
	return MS(ms);
}

// A runs on CPU0 and B on CPU1, and C has slept since before. The last second is kept.
static void open_scene(enum stall_kind kind, uint64_t threshold_ms)
{
	static const char *const names[] = { "worker", "other", "sleeper" };

	rig_release(&rig);
	heartbeat = 0;
	rig.options = (struct flight_options){ .last = NS_PER_S, .min_gap = NS_PER_S };
	rig.options.thresholds[kind] = threshold_ms * NS_PER_MS;
	script.tape.source.knows |= KNOWS_WINDOW | KNOWS_HARDIRQS | KNOWS_SOFTIRQS | KNOWS_SYSCALLS;
	source_set_text(&script.tape.source, FACT_ARCHITECTURE, "x86_64");
	for (int tid = A; tid <= C; tid++) {
		describe(EVENT_NAME, tid, names[tid - A]);
		process(tid, tid, 1);
	}
	seen(MS(0), CPU0, A);
	seen(MS(0), CPU1, B);
	present(MS(0), C, "S", CPU0);
	mark(MS(0), EVENT_WINDOW_OPEN);
}

static void preempt(uint64_t from, uint64_t to)
{
	sched_switch(at(from), CPU0, A, "R", D);
	sched_switch(at(to), CPU0, D, "S", A);
}

static void block(uint64_t from, const char *state, uint64_t to)
{
	sched_switch(at(from), CPU0, A, state, IDLE)->sched_switch.syscall = 0;
	sched_waking(at(to), CPU1, B, A, CPU0);
	sched_switch(MS(to), CPU0, IDLE, "R", A);
}

// The files, as "wait 11 5000+50 in 4000-5150; signal in ...", in milliseconds.
static const char *record_until(uint64_t ms)
{
	static char text[1024];
	AUTO_FCLOSE FILE *out = fmemopen(text, sizeof(text), "w");

	*text = '\0';
	mark(at(ms), EVENT_WINDOW_CLOSE);
	rig_play(&rig, &script.tape);
	vector_each (dump, &rig.dumps) {
		struct stall stall;

		fprintf(out, "%s%s", dump > rig.dumps.items ? "; " : "",
			source_text(&dump->tape->source, FACT_TRIGGER));
		if (stall_from_facts(&stall, &dump->tape->source))
			fprintf(out, " %d %" PRIu64 "+%" PRIu64 "%s", stall.tid,
				(stall.from - MS(0)) / NS_PER_MS,
				(stall.to - stall.from) / NS_PER_MS, stall.goes_on ? "..." : "");
		fprintf(out, " in %" PRIu64 "-%" PRIu64, (dump->from - MS(0)) / NS_PER_MS,
			(dump->to - MS(0)) / NS_PER_MS);
	}
	return text;
}

static int64_t fact_of_file(size_t file, const char *key)
{
	const struct fact *fact = source_fact(&rig.dumps.items[file].tape->source, key);

	return fact ? fact->number : -1;
}

// Makes the first file the script.
static void use_file(void)
{
	struct tape *file = rig.dumps.items[0].tape;

	tape_release(&script.tape);
	script.tape = *file;
	tape_init(file);
}

// The first finding of its summary.
static const char *summarise(void)
{
	use_file();
	show(&summary_view);
	expect(shown_cell(shown_table(0, "findings"), 0, "id")->text, "stall");
	return shown_cell(shown_table(0, "findings"), 0, "text")->text;
}

static void expect_in_summary(const char *part)
{
	const char *text = summarise();

	ck_assert_msg(strstr(text, part), "no '%s' in: %s", part, text);
}

START_TEST(a_wait_gives_a_file_with_the_last_second_and_what_followed)
{
	open_scene(STALL_WAIT, 20);
	describe(EVENT_NAME, D, "hog");
	preempt(3000, 3019);
	preempt(5000, 5050);
	expect(record_until(9000), "wait 11 5000+50 in 4000-5150");
	expect(summarise(), "worker (tid 11) waited 50.0 ms for a CPU, past --on-wait 20.0 ms. "
			    "CPU 0 ran hog (tid 14) for 100% of that.");
	expect(viewing.reports.items[0].headline,
	       "Stall: worker (tid 11) waited 50.0 ms for a CPU, from @1005.000000.");
}
END_TEST

START_TEST(a_wait_is_one_through_a_move_and_a_quota)
{
	open_scene(STALL_WAIT, 50);
	quota_group(A, 1);
	sched_switch(at(2000), CPU0, A, "R", D);
	sched_migrate(at(2010), CPU0, D, A, CPU1);
	throttle(at(2020), THROTTLE_BEGIN, 1, CPU1);
	throttle(at(2065), THROTTLE_END, 1, CPU1);
	sched_switch(at(2075), CPU1, B, "S", A);
	expect(record_until(4000), "wait 11 2000+75 in 1000-2175");
	expect_in_summary("A CPU quota throttled it for 60% of that.");
}
END_TEST

START_TEST(a_wait_that_a_move_ends_is_blamed_on_the_cpu_that_it_left)
{
	int32_t there = _i ? B : IDLE;

	open_scene(STALL_WAIT, 20);
	describe(EVENT_NAME, D, "hog");
	if (there == IDLE)
		sched_switch(at(1000), CPU1, B, "S", IDLE);
	sched_switch(at(2000), CPU0, A, "R", D);
	sched_migrate(at(2049), CPU1, there, A, CPU1);
	sched_switch(at(2050), CPU1, there, "R", A);
	sched_switch(at(2051), CPU1, A, "S", there);
	record_until(4000);
	expect_in_summary("CPU 0 ran hog (tid 14) for 98% of that.");
}
END_TEST

START_TEST(a_wait_for_an_idle_cpu_says_so)
{
	open_scene(STALL_WAIT, 20);
	sched_switch(at(1000), CPU0, A, "S", IDLE);
	sched_waking(at(2000), CPU1, B, A, CPU0);
	sched_switch(at(2050), CPU0, IDLE, "R", A);
	record_until(4000);
	expect_in_summary("CPU 0 was idle for 100% of that.");
}
END_TEST

START_TEST(a_stall_that_is_longer_than_last_is_whole)
{
	open_scene(STALL_BLOCK, 3000);
	block(2000, "io", 5500);
	expect(record_until(9000), "block 11 2000+3500 in 1875-5600");
	expect(summarise(), "worker (tid 11) was blocked for 3.50 s, past --on-block 3.00 s. "
			    "It waited for I/O in read, until other (tid 12) woke it.");
	ck_assert(strstr(shown_cell(shown_table(0, "findings"), 0, "command")->text,
			 "blocked --tid 11 --from @1002.000000 --to @1005.500001"));
}
END_TEST

START_TEST(idle_sleep_is_no_block)
{
	open_scene(STALL_BLOCK, 20);
	block(1000, "S", 3000);
	process(A, A, KTHREADD_PID);
	block(4000, "D", 5000);
	expect(record_until(9000), "");
}
END_TEST

START_TEST(a_sleep_counts_only_if_we_saw_it_begin)
{
	open_scene(STALL_SLEEP, 200);
	block(2000, "S", 2300);
	expect(record_until(9000), "sleep 11 2000+300 in 1125-2400");
}
END_TEST

START_TEST(a_block_is_found_while_it_waits_for_its_stacks)
{
	open_scene(STALL_SLEEP, 200);
	script.tape.source.knows |= KNOWS_STACKS;
	block(2000, "S", 2300);
	sched_switch(at(8000), CPU0, A, "R", D);
	expect(record_until(9000), "sleep 11 2000+300 in 1125-2400");
	ck_assert_uint_eq(rig.skipped, 0);
}
END_TEST

START_TEST(stuck_threads_give_one_file)
{
	open_scene(STALL_BLOCK, 100);
	sched_switch(at(2000), CPU0, A, "D", IDLE);
	sched_switch(at(2500), CPU1, B, "D", IDLE);
	expect(record_until(20000), "block 11 2000+1100... in 1000-3100");
	expect(summarise(),
	       "worker (tid 11) was blocked for at least 1.10 s, past --on-block 100 ms. It slept "
	       "uninterruptibly. It had not ended when the file did. 1 more stall passed a "
	       "threshold before the file ended.");
}
END_TEST

START_TEST(a_file_waits_for_a_further_stall_to_end)
{
	open_scene(STALL_BLOCK, 20);
	block(2000, "D", 2030);
	block(2050, "D", 2700);
	expect(record_until(9000), "block 11 2000+30 in 1000-2700");
	expect_in_summary("file ended. One, of tid 11, lasted 650 ms.");
}
END_TEST

START_TEST(a_file_holds_the_start_of_a_further_stall)
{
	open_scene(STALL_WAIT, 20);
	rig.options.thresholds[STALL_BLOCK] = 3 * NS_PER_S;
	sched_switch(at(2070), CPU1, B, "D", IDLE);
	preempt(5000, 5050);
	sched_waking(at(5500), CPU0, A, B, CPU1);
	sched_switch(MS(5500), CPU1, IDLE, "R", B);
	expect(record_until(9000), "wait 11 5000+50 in 1875-5500");
	ck_assert_int_eq(fact_of_file(0, FACT_LONGEST_FURTHER), 3430 * NS_PER_MS);
}
END_TEST

START_TEST(an_interrupt_its_softirq_and_a_preemption_are_one_interruption)
{
	open_scene(STALL_NOISE, 3);
	enter(at(1000), CPU0, A, "eth0");
	leave(MS(1002), CPU0, A, "eth0");
	enter(MS(1002) + 50 * NS_PER_US, CPU0, A, "NET_RX");
	leave(MS(1004), CPU0, A, "NET_RX");

	enter(at(3000), CPU0, A, "local_timer");
	leave(MS(3001), CPU0, A, "local_timer");
	enter(MS(3001) + 50 * NS_PER_US, CPU0, A, "TIMER");
	leave(MS(3003), CPU0, A, "TIMER");
	sched_switch(MS(3003) + NS_PER_US, CPU0, A, "R", D);
	sched_switch(MS(3004), CPU0, D, "S", A);
	expect(record_until(9000), "noise 11 3000+4 in 2000-3105");
	expect_in_summary("CPU 0 ran the softirq TIMER for 49% of that.");
}
END_TEST

START_TEST(a_wait_that_a_loss_explains_gives_no_file)
{
	open_scene(STALL_WAIT, 20);
	sched_switch(at(2000), CPU0, A, "R", D);
	at(2050);
	lost(CPU0, 5);
	seen(MS(2050), CPU0, A);
	expect(record_until(9000), "");
}
END_TEST

// It has ended by the time of the loss, or goes on.
START_TEST(a_stall_during_one_that_a_loss_explains_gets_the_file)
{
	open_scene(STALL_WAIT, 20);
	sched_switch(at(2000), CPU0, A, "R", D);
	sched_switch(at(2030), CPU1, B, "R", E);
	if (_i == 0)
		sched_switch(at(2080), CPU1, E, "S", B);
	at(2100);
	lost(CPU0, 5);
	seen(MS(2100), CPU0, A);
	if (_i == 1)
		sched_switch(at(2200), CPU1, E, "S", B);
	expect(record_until(9000),
	       _i ? "wait 12 2030+170 in 1000-2300" : "wait 12 2030+50 in 1000-2180");
	ck_assert_int_eq(fact_of_file(0, FACT_FURTHER_STALLS), 0);
	ck_assert_int_eq(fact_of_file(0, FACT_LONGEST_FURTHER), -1);
}
END_TEST

// The second time, its thread stalls in earnest right after the loss.
START_TEST(a_further_stall_that_a_loss_explains_is_not_counted)
{
	open_scene(STALL_WAIT, 20);
	sched_switch(at(2000), CPU0, A, "R", D);
	sched_switch(at(2030), CPU1, B, "R", E);
	at(2100);
	lost(CPU1, 5);
	seen(MS(2100), CPU1, B);
	if (_i) {
		sched_switch(MS(2100), CPU1, B, "R", E);
		sched_switch(at(2150), CPU1, E, "S", B);
	}
	sched_switch(at(2200), CPU0, D, "S", A);
	expect(record_until(9000), "wait 11 2000+200 in 1000-2300");
	ck_assert_int_eq(fact_of_file(0, FACT_FURTHER_STALLS), _i);
}
END_TEST

START_TEST(a_stall_in_the_default_gap_gets_its_file_when_the_gap_ends)
{
	open_scene(STALL_WAIT, 20);
	preempt(2000, 2050);
	preempt(2300, 2800);
	expect(record_until(9000), "wait 11 2000+50 in 1000-2150; wait 11 2300+500 in 1250-3150");
	ck_assert_uint_eq(rig.skipped, 0);
}
END_TEST

START_TEST(stalls_early_in_a_long_gap_are_counted_and_one_that_outlasts_it_gets_a_file)
{
	open_scene(STALL_WAIT, 20);
	rig.options.min_gap = 3 * NS_PER_S;
	preempt(2000, 2050);
	preempt(2500, 2550);
	preempt(5000, 5300);
	expect(record_until(9000), "wait 11 2000+50 in 1000-2150; wait 11 5000+300 in 4000-5400");
	ck_assert_uint_eq(rig.skipped, 1);
	ck_assert_int_eq(fact_of_file(1, FACT_SKIPPED_STALLS), 1);
}
END_TEST

START_TEST(a_stall_that_outlasts_a_long_gap_is_whole)
{
	open_scene(STALL_BLOCK, 20);
	rig.options.min_gap = 5 * NS_PER_S;
	block(2000, "D", 2050);
	block(4000, "D", 8000);
	expect(record_until(9000),
	       "block 11 2000+50 in 1000-2150; block 11 4000+3150... in 3000-7150");
}
END_TEST

START_TEST(a_stall_in_parts_outlasts_the_gap_too)
{
	open_scene(STALL_WAIT, 20);
	quota_group(A, 1);
	preempt(2000, 2050);
	sched_switch(at(2500), CPU0, A, "R", D);
	throttle(at(2600), THROTTLE_BEGIN, 1, CPU0);
	throttle(at(3300), THROTTLE_END, 1, CPU0);
	sched_switch(at(3310), CPU0, D, "S", A);
	expect(record_until(9000), "wait 11 2000+50 in 1000-2150; wait 11 2500+810 in 1500-3410");
	ck_assert_uint_eq(rig.skipped, 0);
}
END_TEST

START_TEST(a_stall_that_ends_just_after_the_gap_gets_a_file)
{
	open_scene(STALL_WAIT, 20);
	rig.options.min_gap = 1001 * NS_PER_MS;
	preempt(2000, 2050);
	preempt(3100, 3153);
	expect(record_until(9000), "wait 11 2000+50 in 1000-2150; wait 11 3100+53 in 2000-3255");
}
END_TEST

START_TEST(only_selected_threads_count)
{
	open_scene(STALL_WAIT, 20);
	if (_i == 0)
		*vector_add(&rig.selection.tids) = B;
	if (_i == 1)
		*vector_add(&rig.selection.names) = "oth*";
	if (_i == 2)
		cpuset_add(&rig.selection.cpus, CPU1);
	if (_i == 3)
		rig.own_pid = A;
	if (_i == 4)
		set_target(B);
	rig.selection.has_cpus = _i == 2;
	preempt(2000, 2050);
	sched_switch(at(5000), CPU1, B, "R", E);
	sched_switch(at(5050), CPU1, E, "S", B);
	expect(record_until(9000), "wait 12 5000+50 in 4000-5150");
}
END_TEST

// A is a child of the recorder, which is C: a helper, or else the command.
START_TEST(our_own_children_count_only_as_the_command)
{
	bool is_command = _i == 2;

	open_scene(STALL_WAIT, 20);
	rig.own_pid = C;
	rig.options.has_command = _i > 0;
	rig.selection.everyone = true;
	process(A, A, C);
	set_target(_i == 1 ? B : A);
	preempt(2000, 2050);
	expect(record_until(4000), is_command ? "wait 11 2000+50 in 1000-2150" : "");
}
END_TEST

START_TEST(a_signal_waits_for_no_gap)
{
	open_scene(STALL_WAIT, 20);
	*vector_add(&rig.signals) = MS(2500);
	preempt(2000, 2050);
	expect(record_until(9000), "wait 11 2000+50 in 1000-2150; signal in 1500-2500");
}
END_TEST

START_TEST(a_signal_just_before_the_end_gets_its_file)
{
	open_scene(STALL_WAIT, 20);
	*vector_add(&rig.signals) = MS(2502);
	expect(record_until(2502), "signal in 1500-2502");
}
END_TEST

START_TEST(a_slow_disk_makes_a_file_late_but_no_shorter)
{
	open_scene(STALL_WAIT, 20);
	rig.disk_busy_until = MS(7000);
	preempt(2000, 2050);
	expect(record_until(9000), "wait 11 2000+50 in 1000-7000");
}
END_TEST

START_TEST(the_end_of_the_recording_writes_what_is_due)
{
	open_scene(STALL_WAIT, 20);
	source_set_number(&script.tape.source, FACT_COMMAND_WALL, 1);
	source_set_number(&script.tape.source, FACT_OVERFLOWED, 7);
	preempt(2000, 2050);
	expect(record_until(2060), "wait 11 2000+50 in 1000-2060");
	ck_assert_int_eq(fact_of_file(0, FACT_COMMAND_WALL), -1);
	ck_assert_int_eq(fact_of_file(0, FACT_OVERFLOWED), 0);
}
END_TEST

START_TEST(without_root_a_block_lasts_from_turn_to_turn)
{
	open_scene(STALL_SLEEP, 200);
	script.tape.source.knows = KNOWS_WINDOW | KNOWS_ONLY_TARGET;
	sched_switch(at(2000), CPU0, A, "S", NOBODY)->sched_switch.state = TASK_BLOCKED;
	sched_switch(at(2300), CPU0, NOBODY, "R", A);
	sched_switch(at(5000), CPU0, A, "S", NOBODY)->sched_switch.state = TASK_BLOCKED;
	expect(record_until(9000),
	       "sleep 11 2000+300 in 1125-2400; sleep 11 5000+1200... in 4125-6200");
}
END_TEST

static void rename_often(uint64_t from, uint64_t to)
{
	for (uint64_t ms = from, number = from; ms < to; ms++) {
		at(ms);
		for (int i = 0; i < 100; i++) {
			AUTO_FREE char *name =
				xasprintf("%" PRIx64, number = number * 6364136223846793005 + 1);

			describe(EVENT_NAME, B, name);
		}
	}
}

START_TEST(a_stall_that_memory_cannot_hold_through_the_gap_is_counted)
{
	open_scene(STALL_WAIT, 20);
	rig.options.last = rig.options.min_gap = 8 * NS_PER_S;
	rig.options.memory = FLIGHT_LEAST_MEMORY;
	preempt(100, 150);
	preempt(1500, 1550);
	rename_often(1600, 5000);
	expect(record_until(5000), "wait 11 100+50 in 0-950");
	ck_assert_uint_eq(rig.skipped, 1);
}
END_TEST

START_TEST(memory_bounds_a_file_which_says_so_and_keeps_the_start_of_the_stall)
{
	struct stall stall;

	open_scene(STALL_BLOCK, 20);
	rig.options.last = 4 * NS_PER_S;
	rig.options.memory = FLIGHT_LEAST_MEMORY;
	rename_often(0, 2000);
	sched_switch(at(2000), CPU0, A, "D", IDLE);
	rename_often(2000, 4000);
	record_until(4000);
	ck_assert_uint_eq(rig.dumps.count, 1);

	const struct dump *dump = rig.dumps.items;
	const struct source *file = &dump->tape->source;

	ck_assert(stall_from_facts(&stall, file) && stall.goes_on);
	ck_assert(dump->from > MS(1000) && dump->from <= stall.from && dump->to < MS(4000));
	ck_assert_uint_lt(dump->size, 2 * FLIGHT_LEAST_MEMORY);
	ck_assert(source_fact(file, FACT_SHORTENED));
	ck_assert(strstr(file->warnings.items[0], "Memory, not time"));
}
END_TEST

START_TEST(a_file_has_the_open_phase_and_no_string_from_before_it)
{
	open_scene(STALL_WAIT, 20);
	*vector_add(&rig.signals) = MS(5000);
	describe(EVENT_NAME, A, "renamed");
	add_event((struct event){ at(100), EVENT_MARKER, .cpu = CPU0, .current = A,
				  .marker = { MARKER_ENTER, string("serve") } });
	expect(record_until(9000), "signal in 4000-5000");
	use_file();
	for (uint32_t id = 1; id <= script.tape.source.strings.by_id.count; id++)
		ck_assert_str_ne(intern_text(&script.tape.source.strings, id), "worker");
	script.options.phase = "serve";
	play();
	expect(periods(), "1004000000000-1005000000000");
	expect(thread(C), "1004000000000 sleep 1005000000000");
}
END_TEST

static void release_rig(void)
{
	rig_release(&rig);
}

TCase *triggers_case(void)
{
	const TTest *const tests[] = {
		a_wait_gives_a_file_with_the_last_second_and_what_followed,
		a_wait_is_one_through_a_move_and_a_quota,
		a_wait_for_an_idle_cpu_says_so,
		a_stall_that_is_longer_than_last_is_whole,
		idle_sleep_is_no_block,
		a_sleep_counts_only_if_we_saw_it_begin,
		a_block_is_found_while_it_waits_for_its_stacks,
		stuck_threads_give_one_file,
		a_file_waits_for_a_further_stall_to_end,
		a_file_holds_the_start_of_a_further_stall,
		an_interrupt_its_softirq_and_a_preemption_are_one_interruption,
		a_wait_that_a_loss_explains_gives_no_file,
		a_stall_in_the_default_gap_gets_its_file_when_the_gap_ends,
		a_stall_that_memory_cannot_hold_through_the_gap_is_counted,
		stalls_early_in_a_long_gap_are_counted_and_one_that_outlasts_it_gets_a_file,
		a_stall_that_outlasts_a_long_gap_is_whole,
		a_stall_in_parts_outlasts_the_gap_too,
		a_stall_that_ends_just_after_the_gap_gets_a_file,
		a_signal_waits_for_no_gap,
		a_signal_just_before_the_end_gets_its_file,
		a_slow_disk_makes_a_file_late_but_no_shorter,
		the_end_of_the_recording_writes_what_is_due,
		without_root_a_block_lasts_from_turn_to_turn,
		memory_bounds_a_file_which_says_so_and_keeps_the_start_of_the_stall,
		a_file_has_the_open_phase_and_no_string_from_before_it,
		NULL,
	};
	TCase *test_case = viewing_case("triggers", tests);

	tcase_add_loop_test(test_case, a_wait_that_a_move_ends_is_blamed_on_the_cpu_that_it_left, 0,
			    2);
	tcase_add_loop_test(test_case, a_stall_during_one_that_a_loss_explains_gets_the_file, 0, 2);
	tcase_add_loop_test(test_case, a_further_stall_that_a_loss_explains_is_not_counted, 0, 2);
	tcase_add_loop_test(test_case, only_selected_threads_count, 0, 5);
	tcase_add_loop_test(test_case, our_own_children_count_only_as_the_command, 0, 3);
	tcase_add_checked_fixture(test_case, NULL, release_rig);
	tcase_set_timeout(test_case, 60);
	return test_case;
}
