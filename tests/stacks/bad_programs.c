// SPDX-License-Identifier: GPL-2.0-or-later
// A program's file that is damaged, or that changes, costs only its own names.
#include <dlfcn.h>
#include <dwarf.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "harness.h"
#include "source/scratch.h"
#include "stacks/made_program.h"
#include "symbols/files.h"
#include "symbols/image.h"
#include "symbols/processes.h"
#include "symbols/reader.h"

#define GIB (UINT64_C(1) << 30)
#define JIT_START 0x1000

static struct scratch_folder folder;
static struct symbols *symbols;
static uint64_t next_start = 0x100000;
static struct sandbox *last_sandbox;
static bool is_impatient, ignores_debug_files;
static uint64_t time_per_call, skipped_time;

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the linker's names
__typeof__(sandbox_call) __real_sandbox_call, __wrap_sandbox_call;
__typeof__(clock_gettime) __real_clock_gettime, __wrap_clock_gettime;

int __wrap_sandbox_call(struct sandbox *sandbox, const struct sandbox_call *call)
{
	if (ignores_debug_files &&
	    ((const struct request *)call->request)->kind == REQUEST_ADD_DEBUG_FILE)
		return -ECHILD;
	last_sandbox = sandbox;
	skipped_time += time_per_call;
	if (is_impatient)
		*call->credit = MIN(*call->credit, (int64_t)(50 * NS_PER_MS));
	return __real_sandbox_call(sandbox, call);
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
	int status = __real_clock_gettime(clock, time);

	if (clock == CLOCK_MONOTONIC)
		time->tv_sec += (time_t)(skipped_time / NS_PER_S);
	return status;
}
// NOLINTEND(*-reserved-identifier,cert-dcl*)

static void set_up(void)
{
	struct error error;

	ck_assert(!scratch_folder_create(&folder, &error) && !chdir(folder.path));
	symbols = symbols_create(&(struct symbols_options){ .follows_everyone = true });
	symbols_exec(symbols, getpid());
}

static void tear_down(void)
{
	symbols_destroy(symbols);
	scratch_folder_remove(&folder);
}

// Returns its address.
static uint64_t map(const char *name)
{
	AUTO_FREE char *path = realpath(name, NULL);
	struct stat status;
	uint64_t start = next_start += MADE_CODE_SIZE;

	ck_assert(!stat(name, &status));
	symbols_map(symbols, getpid(),
		    &(struct code_mapping){ start, start + MADE_CODE_SIZE, .inode = status.st_ino,
					    .path = path });
	return start;
}

static uint64_t map_sound(const char *name)
{
	write_program(name, &(struct made_program){ name });
	return map(name);
}

static const char *name_at(uint64_t address)
{
	return symbols_name(symbols, getpid(), address).name;
}

static const struct made_program costly[] = {
	// libdw makes room for every register up to this one, which is 2 GiB, and then copies that.
	{ "bad", .instructions = { DW_CFA_undefined, 0xf0, 0xff, 0xff, 0x3f, DW_CFA_remember_state,
				   DW_CFA_remember_state, DW_CFA_remember_state } },
	// libelf reads each whole in search of a build id.
	{ "bad", .note_size = GIB },
	// libiberty counts to 62^10 in a part of the name that it does not print.
	{ "_RNvC3bad3badINvC1a1bFGZZZZZZZZZZ_EuE" },
};

START_TEST(a_file_that_takes_no_end_of_time_or_memory)
{
	uint64_t before = map_sound("before");
	struct rusage usage;

	ck_assert_str_eq(name_at(before + 100), "before");
	write_program("bad", &costly[_i]);

	uint64_t bad = map("bad");

	is_impatient = true;
	// A later version of the library may cope with it.
	ck_assert_ptr_nonnull(strstr(name_at(bad), "bad"));
	for (uint64_t offset = MADE_CODE_SIZE; offset--;)
		name_at(bad + offset);
	is_impatient = false;
	ck_assert_uint_le(last_sandbox->ended, 1);
	ck_assert_str_eq(name_at(before), "before");
	ck_assert_str_eq(name_at(map_sound("after")), "after");
	ck_assert(!getrusage(RUSAGE_SELF, &usage) && usage.ru_maxrss < 512 << 10);
}
END_TEST

START_TEST(a_table_past_the_limit_is_not_read)
{
	write_program("bad", &(struct made_program){ "function", .strings_size = GIB + 1 });
	ck_assert_str_eq(name_at(map("bad")), "[bad]");
	ck_assert_uint_eq(last_sandbox->ended, 0);
}
END_TEST

START_TEST(a_long_name_is_cut)
{
	char name[2000] = { 0 };

	write_program("long", &(struct made_program){ memset(name, 'x', sizeof(name) - 1) });
	ck_assert_uint_eq(strlen(name_at(map("long"))), 1024);
}
END_TEST

START_TEST(a_kill_of_the_child_costs_no_name)
{
	uint64_t start = map_sound("sound");

	ck_assert_str_eq(name_at(start + 100), "sound");
	ck_assert(!kill(last_sandbox->child, SIGKILL));
	ck_assert(!waitid(P_PID, last_sandbox->child, &(siginfo_t){ 0 }, WEXITED | WNOWAIT));
	ck_assert_str_eq(name_at(start), "sound");
}
END_TEST

START_TEST(slow_files_do_not_keep_us_for_ever)
{
	uint64_t known = map_sound("known"), slow = map_sound("slow"), late = map_sound("late");

	ck_assert_str_eq(name_at(known), "known");
	time_per_call = 300 * NS_PER_S;
	ck_assert_str_eq(name_at(slow), "slow");
	time_per_call = 0;
	ck_assert_str_eq(name_at(late), FRAME_TRUNCATED);
	ck_assert_str_eq(name_at(known), "known");
	skipped_time *= 2;
	ck_assert_str_eq(name_at(late), "late");
}
END_TEST

START_TEST(a_new_program_in_the_old_inode_has_its_own_names)
{
	static const struct timespec long_ago[] = { { 1000 }, { 1000 } };
	uint64_t old = map_sound("program");

	ck_assert(!utimensat(AT_FDCWD, "program", long_ago, 0));
	ck_assert_str_eq(name_at(old + 100), "program");
	write_program("program", &(struct made_program){ "new" });
	ck_assert_str_eq(name_at(map("program")), "new");
	ck_assert_str_eq(name_at(old), "program");
}
END_TEST

START_TEST(only_files_of_a_disk_are_opened)
{
	AUTO_CLOSE int root = open("/", O_PATH), here = open(".", O_PATH);

	ck_assert(!mkfifo("fifo", 0600));
	ck_assert_int_eq(open_within(here, "fifo"), -1);
	ck_assert_int_eq(open_within(root, "/dev/zero"), -1);
	ck_assert_int_eq(open_within(root, "/proc/version"), -1);
	ck_assert_int_eq(open_within(root, "/sys/devices/system/cpu/online"), -1);
	write_program("linked", &(struct made_program){ "function", .debug_link = "fifo" });
	ck_assert_str_eq(name_at(map("linked")), "function");
}
END_TEST

START_TEST(a_name_from_a_map_lasts_for_its_whole_stack)
{
	AUTO_FREE char *path = xasprintf("/tmp/perf-%d.map", getpid());
	struct place inner, outer;

	unlink(path);

	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);

	symbols_map(symbols, getpid(),
		    &(struct code_mapping){ JIT_START, 2 * JIT_START, .path = "//anon" });
	dprintf(fd, "%x 10 old\n", JIT_START);
	symbols_begin_stack(symbols);
	symbols_locate(symbols, getpid(), JIT_START, &inner);
	dprintf(fd, "%x 10 new\n", JIT_START);
	skipped_time += 600 * NS_PER_S;
	symbols_locate(symbols, getpid(), JIT_START, &outer);

	bool lasts = !strcmp(outer.frame.name, "old") && inner.frame.name == outer.frame.name;
	const char *next = name_at(JIT_START);

	unlink(path);
	ck_assert(lasts);
	ck_assert_str_eq(next, "new");
}
END_TEST

static bool is_as_found(const struct stretch *stretch, const struct finding *finding)
{
	const struct rules *kept = stretch->rules, *found = (const void *)finding->bytes;

	if (strcmp(stretch->function ?: "", finding->bytes + finding->rules_size) != 0 ||
	    !kept != !finding->rules_size)
		return false;
	if (!kept)
		return true;
	for (size_t i = 0; i < MIN(kept->operation_count, found->operation_count); i++) {
		const struct operation *a = &kept->operations[i], *b = &found->operations[i];

		if (a->atom != b->atom || a->number != b->number || a->offset != b->offset)
			return false;
	}
	return !memcmp(kept, found, offsetof(struct rules, registers) + sizeof(kept->registers));
}

// Going down, so that the start of each stretch is put to the test, and going up.
START_TEST(an_answer_holds_for_all_of_its_stretch)
{
	struct sandbox sandbox = { reader_serve };
	struct image *image = image_create(&sandbox);
	void *function = dlsym(RTLD_DEFAULT, "getaddrinfo_a");
	size_t asked = 0, size = 20000;
	struct outline outline;
	Dl_info libc;

	ck_assert(dladdr(function, &libc));

	AUTO_CLOSE int fd = open(libc.dli_fname, O_RDONLY);
	uint64_t start = (char *)function - (char *)libc.dli_fbase;

	ignores_debug_files = true;
	ck_assert(image_load(image, dup(fd), -1, libc.dli_fname, NULL));
	reader_serve(&(struct request){ REQUEST_OPEN }, fd, &outline);
	for (uint64_t step = 0; step < size; step++) {
		uint64_t address = _i ? start + step : start - step;
		struct finding finding = { 0 };

		asked += !image_recall(image, address) && image_look_up(image, address);
		reader_serve(&(struct request){ REQUEST_LOOK_UP, .address = address }, -1,
			     &finding);
		if (!is_as_found(image_recall(image, address), &finding))
			ck_abort_msg("they differ at %zx", (size_t)address);
	}
	reader_serve(&(struct request){ REQUEST_CLOSE }, -1, NULL);
	ck_assert_uint_lt(asked, size / 2);
	sandbox_stop(&sandbox);
	image_destroy(image);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("bad programs");
	TCase *tests = tcase_create("all");

	tcase_set_timeout(tests, 120);
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_loop_test(tests, a_file_that_takes_no_end_of_time_or_memory, 0,
			    ARRAY_SIZE(costly));
	tcase_add_test(tests, a_table_past_the_limit_is_not_read);
	tcase_add_test(tests, a_long_name_is_cut);
	tcase_add_test(tests, a_kill_of_the_child_costs_no_name);
	tcase_add_test(tests, slow_files_do_not_keep_us_for_ever);
	tcase_add_test(tests, a_new_program_in_the_old_inode_has_its_own_names);
	tcase_add_test(tests, only_files_of_a_disk_are_opened);
	tcase_add_test(tests, a_name_from_a_map_lasts_for_its_whole_stack);
	tcase_add_loop_test(tests, an_answer_holds_for_all_of_its_stretch, 0, 2);
	suite_add_tcase(suite, tests);
	return suite;
}
