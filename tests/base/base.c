// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/cleanup.h"
#include "base/cpuset.h"
#include "base/intern.h"
#include "harness.h"

static const char *const cpu_lists[] = { "", "0", "0-3,8", "1,3,5", "62-65,8191", "0-8191" };
static const char *const not_cpu_lists[] = { "a", "-1", "1-", "3-1", "1,", ",1", "8192", "1 2" };

START_TEST(cpu_list_comes_back_as_written)
{
	struct cpuset set;

	ck_assert_int_eq(cpuset_parse(&set, cpu_lists[_i]), 0);

	AUTO_FREE char *list = cpuset_format(&set);

	ck_assert_str_eq(list, cpu_lists[_i]);
}
END_TEST

START_TEST(bad_cpu_list_is_refused)
{
	struct cpuset set;

	ck_assert_int_lt(cpuset_parse(&set, not_cpu_lists[_i]), 0);
}
END_TEST

START_TEST(equal_strings_share_an_id)
{
	struct intern table = { 0 };
	uint32_t id = intern_string(&table, "worker");

	ck_assert_uint_ne(intern_string(&table, ""), STRING_NONE);
	ck_assert_uint_ne(intern_string(&table, "work"), id);
	ck_assert_uint_eq(intern_bytes(&table, "worker-1", 6), id);
	ck_assert_uint_eq(intern_bytes(&table, "worker\0old", 10), id);
	ck_assert_str_eq(intern_text(&table, id), "worker");
	ck_assert_ptr_null(intern_text(&table, STRING_NONE));
	intern_release(&table);
}
END_TEST

static void keep_one(void *context, struct intern *table)
{
	intern_keep(table, *(uint32_t *)context);
}

START_TEST(a_sweep_frees_only_passing_strings_that_nobody_keeps)
{
	CLEANUP(intern_release) struct intern table = { 0 };
	uint32_t lasting = intern_string(&table, "a"), promoted = intern_passing(&table, "b", 1);
	uint32_t kept = intern_passing(&table, "c", 1), dropped = intern_passing(&table, "d", 1);
	struct intern_holder holder = { keep_one, &kept };

	ck_assert_uint_eq(intern_passing(&table, "a", 1), lasting);
	ck_assert_uint_eq(intern_string(&table, "b"), promoted);
	intern_add_holder(&table, &holder);
	intern_sweep(&table);
	ck_assert_uint_ne(intern_string(&table, "e"), dropped);
	intern_sweep(&table);
	ck_assert_uint_eq(intern_string(&table, "f"), dropped);
	ck_assert_str_eq(intern_text(&table, lasting), "a");
	ck_assert_str_eq(intern_text(&table, promoted), "b");
	ck_assert_str_eq(intern_text(&table, kept), "c");
	intern_remove_holder(&holder);
	intern_sweep(&table);
	ck_assert_uint_ne(intern_passing(&table, "c", 1), kept);
}

Suite *test_suite(void)
{
	Suite *suite = suite_create("base");
	TCase *all = tcase_create("all");

	tcase_add_loop_test(all, cpu_list_comes_back_as_written, 0, ARRAY_SIZE(cpu_lists));
	tcase_add_loop_test(all, bad_cpu_list_is_refused, 0, ARRAY_SIZE(not_cpu_lists));
	tcase_add_test(all, equal_strings_share_an_id);
	tcase_add_test(all, a_sweep_frees_only_passing_strings_that_nobody_keeps);
	suite_add_tcase(suite, all);
	return suite;
}
