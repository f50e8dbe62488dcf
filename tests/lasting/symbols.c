// SPDX-License-Identifier: GPL-2.0-or-later
// The symbols and descriptors of programs that come and go are given back.
#include <fcntl.h>
#include <glob.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "harness.h"
#include "symbols/image.h"
#include "symbols/processes.h"

#define PROGRAMS 40
#define TIDYINGS 12 // two for a process or a mapping, and then those for its file

static struct symbols *symbols;
static int images, addresses_found;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
__typeof__(image_create) __real_image_create, __wrap_image_create;
__typeof__(image_destroy) __real_image_destroy, __wrap_image_destroy;
__typeof__(image_address) __real_image_address, __wrap_image_address;

bool __wrap_image_address(const struct image *image, uint64_t offset, uint64_t *address)
{
	bool is_found = __real_image_address(image, offset, address);

	addresses_found += is_found;
	return is_found;
}

struct image *__wrap_image_create(struct sandbox *sandbox)
{
	struct image *image = __real_image_create(sandbox);

	images += image != NULL;
	return image;
}

void __wrap_image_destroy(struct image *image)
{
	images -= image != NULL;
	__real_image_destroy(image);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static size_t descriptors(void)
{
	glob_t found;

	ck_assert_int_eq(glob("/proc/self/fd/*", 0, NULL, &found), 0);

	size_t count = found.gl_pathc;

	globfree(&found);
	return count;
}

// A new copy of a program, which no path leads to. So it is held open until it is read.
static struct code_mapping load_program(void)
{
	AUTO_CLOSE int original = open("/bin/sh", O_RDONLY), copy = memfd_create("program", 0);
	struct stat status;

	ck_assert_int_gt(sendfile(copy, original, NULL, INT32_MAX), 0);
	ck_assert_int_eq(fstat(copy, &status), 0);

	void *code = mmap(NULL, getpagesize(), PROT_READ | PROT_EXEC, MAP_PRIVATE, copy, 0);

	ck_assert_ptr_ne(code, MAP_FAILED);
	return (struct code_mapping){ (uintptr_t)code, (uintptr_t)code + getpagesize(),
				      .inode = status.st_ino, .path = "/memfd:program (deleted)" };
}

// Its place stays taken, so that no later one covers it.
static void unload(const struct code_mapping *program)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	void *code = (void *)program->start;
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;

	ck_assert_ptr_eq(mmap(code, getpagesize(), PROT_NONE, flags, -1, 0), code);
}

static bool has_image(pid_t pid, const struct code_mapping *program)
{
	struct place place;

	addresses_found = 0;
	return symbols_locate(symbols, pid, program->start, &place) && addresses_found;
}

static void tidy(int times)
{
	while (times--)
		symbols_tidy(symbols);
}

// We hear of their ends, or do not, or lose track of them all.
START_TEST(programs_that_have_ended)
{
	size_t before = descriptors();

	for (int i = 0; i < PROGRAMS; i++) {
		struct code_mapping program = load_program();
		pid_t pid = fork();

		ck_assert_int_ge(pid, 0);
		if (!pid)
			_exit(pause());
		symbols_exec(symbols, pid);
		symbols_map(symbols, pid, &program);
		symbols_map(symbols, pid, &(struct code_mapping){ 4096, 8192, .path = "//anon" });
		kill(pid, SIGKILL);
		waitpid(pid, NULL, 0);
		unload(&program);
		ck_assert(i % 2 || has_image(pid, &program));
		if (_i == 0)
			symbols_exit(symbols, pid);
	}
	ck_assert_int_eq(images, PROGRAMS / 2);
	ck_assert_uint_gt(descriptors(), before + PROGRAMS / 2);
	if (_i == 2)
		symbols_forget_processes(symbols);
	tidy(TIDYINGS);
	ck_assert_int_eq(images, 0);
	ck_assert_uint_eq(descriptors(), before);
}

START_TEST(libraries_that_a_lasting_process_has_unloaded)
{
	struct code_mapping lasting = load_program(), library;
	pid_t pid = getpid();

	symbols_exec(symbols, pid);
	symbols_map(symbols, pid, &lasting);
	ck_assert(has_image(pid, &lasting));
	tidy(1);

	size_t before = descriptors();

	for (int i = 0; i < PROGRAMS; i++) {
		library = load_program();
		symbols_map(symbols, pid, &library);
		unload(&library);
		ck_assert(i % 2 || has_image(pid, &library));
	}
	tidy(1);
	ck_assert_msg(has_image(pid, &library), "a stack may still have been on its way");
	tidy(TIDYINGS);
	ck_assert_int_eq(images, 1);
	ck_assert_uint_eq(descriptors(), before);
	ck_assert(has_image(pid, &lasting));
}

static void begin(void)
{
	symbols = symbols_create(&(struct symbols_options){ .follows_everyone = true });
}

static void end(void)
{
	symbols_destroy(symbols);
}

// It takes a capability that even root may lack.
static bool may_open_mapped_files(void)
{
	CLEANUP(globfree) glob_t found = { 0 };
	struct stat status;

	return !glob("/proc/self/map_files/*", 0, NULL, &found) &&
	       !stat(found.gl_pathv[0], &status);
}

Suite *test_suite(void)
{
	Suite *suite = suite_create("giving back");
	TCase *test_case = tcase_create("symbols");

	tcase_set_timeout(test_case, 60);
	tcase_add_checked_fixture(test_case, begin, end);
	if (may_open_mapped_files()) {
		tcase_add_loop_test(test_case, programs_that_have_ended, 0, 3);
		tcase_add_test(test_case, libraries_that_a_lasting_process_has_unloaded);
	}
	suite_add_tcase(suite, test_case);
	return suite;
}
