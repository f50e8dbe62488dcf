// SPDX-License-Identifier: GPL-2.0-or-later
// A stack that passes the limit on frames says so.
#include <dwarf.h>

#include "base/cleanup.h"
#include "harness.h"
#include "source/live/frames.h"
#include "symbols/processes.h"

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the linker's names
__typeof__(calls_function_name) __wrap_calls_function_name;
__typeof__(symbols_locate) __wrap_symbols_locate;

const char *__wrap_calls_function_name(UNUSED struct calls *calls, UNUSED uint64_t address)
{
	return "f";
}

// By these rules, each frame is its own caller.
bool __wrap_symbols_locate(UNUSED struct symbols *symbols, UNUSED pid_t pid,
			   UNUSED uint64_t address, struct place *place)
{
	static union {
		struct rules rules;
		char room[sizeof(struct rules) + sizeof(struct operation)];
	} made;
	struct rules *rules = &made.rules;

	rules->is_signal_frame = true;
	rules->operation_count = 1;
	rules->operations[0].atom = DW_OP_lit1;
	rules->frame_address = (struct rule){ RULE_EXPRESSION, .count = 1 };
	rules->registers[0].kind = RULE_UNCHANGED;
	*place = (struct place){ rules, { "f", "" } };
	return true;
}
// NOLINTEND(*-reserved-identifier,cert-dcl*)

static size_t depth_of(const char *text)
{
	size_t depth = 1;

	for (; *text; text++)
		depth += *text == ';';
	return depth;
}

START_TEST(in_the_kernel)
{
	CLEANUP(frames_release) struct frames frames = { 0 };
	bool in_interrupt;
	AUTO_FREE char *whole =
		frames_of_kernel(&frames, &(struct stack){ .kernel_frames = 63 }, &in_interrupt);
	AUTO_FREE char *cut =
		frames_of_kernel(&frames, &(struct stack){ .kernel_frames = 64 }, &in_interrupt);

	ck_assert_uint_eq(depth_of(whole), 63);
	ck_assert_uint_eq(depth_of(cut), 1 + 64);
	ck_assert_ptr_eq(strstr(cut, "[truncated]_[k];f_[k];"), cut);
}
END_TEST

START_TEST(in_user_space)
{
	CLEANUP(frames_release)
	struct frames frames = { .symbols = symbols_create(
					 &(struct symbols_options){ .recorded_by = 1 }) };
	struct stack stack = { .pid = 1 };

	memset(stack.registers, 1, sizeof(stack.registers));

	AUTO_FREE char *cut = frames_of_user(&frames, &stack);

	symbols_destroy(frames.symbols);
	ck_assert_uint_eq(depth_of(cut), 1 + 255);
	ck_assert_ptr_eq(strstr(cut, "[truncated];f;"), cut);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("deep stacks");
	TCase *tests = tcase_create("all");

	tcase_set_timeout(tests, 60);
	tcase_add_test(tests, in_the_kernel);
	tcase_add_test(tests, in_user_space);
	suite_add_tcase(suite, tests);
	return suite;
}
