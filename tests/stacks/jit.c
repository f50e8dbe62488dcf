// SPDX-License-Identifier: GPL-2.0-or-later
// Which perf-PID.map files are believed. The process is this one.
#include "symbols/jit.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

#include "base/cleanup.h"
#include "harness.h"
#include "source/scratch.h"

#define STRANGER 61002

static struct scratch_folder folder;
static struct jit_map map;
static char name[32];

static void write_map(const char *mode, const char *lines)
{
	AUTO_FCLOSE FILE *file = fopen(name, mode);

	ck_assert(file && fputs(lines, file) >= 0);
}

static void follow(pid_t pid)
{
	snprintf(name, sizeof(name), "perf-%d.map", pid);
	write_map("w", "1000 100 first\n");
	jit_map_release(&map);
	jit_map_open(&map, pid, AT_FDCWD);
}

static void set_up(void)
{
	struct error error;

	ck_assert(!scratch_folder_create(&folder, &error) && !chdir(folder.path));
	follow(getpid());
}

static void tear_down(void)
{
	jit_map_release(&map);
	scratch_folder_remove(&folder);
}

static const char *name_at(uint64_t address)
{
	map.next_look = 0;
	jit_map_refresh(&map);
	return jit_map_find(&map, address);
}

START_TEST(a_later_line_wins_wherever_two_overlap)
{
	ck_assert_pstr_eq(name_at(0x10ff), "first");
	write_map("a",
		  "2010 10 old\n2030 10 older\n2000 100 new\n0x1080 0x10 inside\n3000 10 half");
	ck_assert_pstr_eq(name_at(0x2018), "new");
	ck_assert_pstr_eq(name_at(0x2050), "new");
	ck_assert_pstr_eq(name_at(0x1080), "inside");
	ck_assert_ptr_null(name_at(0x1000));
	ck_assert_ptr_null(name_at(0x3000));
}
END_TEST

START_TEST(a_map_that_is_written_anew_is_read_anew)
{
	ck_assert_pstr_eq(name_at(0x1000), "first");
	write_map("w", "2000 1 b\n");
	ck_assert_pstr_eq(name_at(0x2000), "b");
	ck_assert_ptr_null(name_at(0x1000));
}
END_TEST

START_TEST(all_maps_have_one_limit_together)
{
	const size_t limit = 512 << 20;
	size_t bytes = limit;

	map.shared_bytes = &bytes;
	ck_assert_ptr_null(name_at(0x1000));
	bytes--;
	ck_assert_pstr_eq(name_at(0x1000), "first");
	write_map("a", "2000 1 second\n");
	ck_assert_ptr_null(name_at(0x2000));
	jit_map_release(&map);
	ck_assert_uint_eq(bytes, limit - 1);
}
END_TEST

START_TEST(a_map_is_read_up_to_128_mib)
{
	static const char last[] = "\n2000 1 last\n";

	ck_assert(!truncate(name, (128 << 20) - strlen(last)));
	write_map("a", last);
	write_map("a", "3000 1 beyond\n");
	ck_assert_pstr_eq(name_at(0x2000), "last");
	ck_assert_ptr_null(name_at(0x3000));
}
END_TEST

START_TEST(a_map_from_before_the_process_is_stale)
{
	struct timespec earlier = { time(NULL) - 3600 };

	ck_assert(!utimensat(AT_FDCWD, name, (struct timespec[]){ earlier, earlier }, 0));
	ck_assert_ptr_null(name_at(0x1000));
	write_map("w", "1000 100 second\n");
	ck_assert_pstr_eq(name_at(0x1000), "second");
}
END_TEST

START_TEST(links_and_fifos_are_not_read)
{
	ck_assert(!rename(name, "other") && !symlink("other", name));
	ck_assert_ptr_null(name_at(0x1000));
	ck_assert(!unlink(name) && !mkfifo(name, 0666));
	ck_assert_ptr_null(name_at(0x1000));
	ck_assert(!unlink(name) && !link("other", name));
	ck_assert_ptr_null(name_at(0x1000));
	ck_assert(!unlink("other"));
	ck_assert_pstr_eq(name_at(0x1000), "first");
}
END_TEST

START_TEST(a_process_that_has_gone_vouches_for_nothing)
{
	pid_t child = fork();

	if (!child)
		_exit(0);
	ck_assert_int_eq(waitpid(child, NULL, 0), child);
	follow(child);
	ck_assert_ptr_null(name_at(0x1000));
}
END_TEST

START_TEST(only_its_own_user_and_root_are_believed)
{
	ck_assert(!chown(name, STRANGER, -1) && !chown(".", STRANGER, -1));
	ck_assert_ptr_null(name_at(0x1000));
	ck_assert(!seteuid(STRANGER));
	ck_assert_pstr_eq(name_at(0x1000), "first");
	ck_assert(!seteuid(0));
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("maps of compiled code");
	TCase *tests = tcase_create("all");

	tcase_set_timeout(tests, 60);
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, a_later_line_wins_wherever_two_overlap);
	tcase_add_test(tests, a_map_that_is_written_anew_is_read_anew);
	tcase_add_test(tests, all_maps_have_one_limit_together);
	tcase_add_test(tests, a_map_is_read_up_to_128_mib);
	tcase_add_test(tests, a_map_from_before_the_process_is_stale);
	tcase_add_test(tests, links_and_fifos_are_not_read);
	tcase_add_test(tests, a_process_that_has_gone_vouches_for_nothing);
	if (!geteuid())
		tcase_add_test(tests, only_its_own_user_and_root_are_believed);
	suite_add_tcase(suite, tests);
	return suite;
}
