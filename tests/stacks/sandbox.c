// SPDX-License-Identifier: GPL-2.0-or-later
// What the child that parses programs' files can do, and what becomes of one that fails.
#include "symbols/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/macros.h"
#include "base/text_file.h"
#include "harness.h"

#define GIB (UINT64_C(1) << 30)

typedef long job(int fd);

static struct sandbox sandbox;
static long result;
static char *shared;

static size_t serve(const void *request, int fd, void *reply)
{
	*(long *)reply = (*(job *const *)request)(fd);
	return sizeof(long);
}

static int run_for(job *run, int fd, int64_t credit)
{
	return sandbox_call(&sandbox, &(struct sandbox_call){ &run, sizeof(run), fd, &result,
							      sizeof(result), &credit });
}

static long result_of(job *run)
{
	ck_assert_int_eq(run_for(run, -1, 60 * NS_PER_S), 0);
	return result;
}

static long count(UNUSED int fd)
{
	static long calls;

	return ++calls;
}

static long read_magic(int fd)
{
	long magic = 0;

	return pread(fd, &magic, 1, 0) == 1 ? magic : -errno;
}

static long reach_out(UNUSED int fd)
{
	return (open("/dev/null", O_RDONLY) >= 0) + (socket(AF_UNIX, SOCK_STREAM, 0) >= 0) +
	       (kill(sandbox.child, 0) >= 0);
}

static long allocate(uint64_t size)
{
	void *memory =
		mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return memory != MAP_FAILED && !munmap(memory, size);
}

static long allocate_too_much(UNUSED int fd)
{
	return allocate(4 * GIB + GIB / 2);
}

static long allocate_a_little(UNUSED int fd)
{
	return allocate(GIB / 16);
}

static long write_to_shared_memory(UNUSED int fd)
{
	return *shared = 1;
}

static long loop(UNUSED int fd)
{
	for (volatile bool goes_on = true; goes_on;)
		continue;
	return 0;
}

static void set_up(void)
{
	sandbox.serve = serve;
}

static void tear_down(void)
{
	sandbox_stop(&sandbox);
	ck_assert_int_eq(wait(NULL), -1);
}

START_TEST(it_reads_what_it_is_given_and_reaches_nothing_else)
{
	AUTO_CLOSE int fd = open("/proc/self/exe", O_RDONLY);

	ck_assert_int_eq(run_for(read_magic, fd, 60 * NS_PER_S), 0);
	ck_assert_int_eq(result, 0x7f);
	if (prctl(PR_GET_SECCOMP) >= 0)
		ck_assert_int_eq(result_of(reach_out), 0);

	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/status", sandbox.child);

	AUTO_FREE char *status = read_text_file(path);

	ck_assert_ptr_nonnull(strstr(status, "CapPrm:\t0000000000000000"));
}
END_TEST

START_TEST(its_memory_is_limited)
{
	ck_assert(!result_of(allocate_too_much));
	ck_assert(result_of(allocate_a_little));
}
END_TEST

START_TEST(it_shares_no_memory_and_a_crash_ends_one_request)
{
	shared = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ck_assert_int_eq(result_of(count), 1);
	ck_assert_int_eq(run_for(write_to_shared_memory, -1, 60 * NS_PER_S), -EPROTO);
	ck_assert_int_eq(*shared, 0);
	ck_assert_int_eq(result_of(count), 1);
	ck_assert_uint_eq(sandbox.ended, 1);
}
END_TEST

START_TEST(a_loop_ends_with_its_credit_and_its_time_is_counted)
{
	ck_assert_int_eq(run_for(loop, -1, 100 * NS_PER_MS), -EPROTO);
	ck_assert_uint_gt(sandbox.cpu_time, 5 * NS_PER_MS);
	ck_assert_int_eq(result_of(count), 1);
}
END_TEST

START_TEST(a_child_that_does_not_answer_is_given_up)
{
	ck_assert_int_eq(result_of(count), 1);

	pid_t child = sandbox.child;

	// Each of the seconds that we wait is made a short one.
	ck_assert(!setsockopt(sandbox.socket, SOL_SOCKET, SO_RCVTIMEO,
			      &(struct timeval){ .tv_usec = 1000 }, sizeof(struct timeval)));
	ck_assert(!kill(child, SIGSTOP) && waitpid(child, NULL, WUNTRACED) == child);
	ck_assert_int_eq(run_for(count, -1, 60 * NS_PER_S), -EPROTO);
	ck_assert_int_eq(waitpid(child, NULL, 0), child);
	ck_assert_int_eq(result_of(count), 1);
}
END_TEST

START_TEST(it_outlives_an_interrupt_and_no_request_is_blamed_for_a_kill)
{
	ck_assert_int_eq(result_of(count), 1);
	ck_assert(!kill(sandbox.child, SIGINT) && !kill(sandbox.child, SIGTERM));
	ck_assert_int_eq(result_of(count), 2);
	ck_assert(!kill(sandbox.child, SIGKILL));
	ck_assert(!waitid(P_PID, sandbox.child, &(siginfo_t){ 0 }, WEXITED | WNOWAIT));
	ck_assert_int_eq(run_for(count, -1, 60 * NS_PER_S), -ECHILD);
	ck_assert_int_eq(result_of(count), 1);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("sandbox");
	TCase *tests = tcase_create("all");

	tcase_set_timeout(tests, 60);
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, it_reads_what_it_is_given_and_reaches_nothing_else);
	tcase_add_test(tests, its_memory_is_limited);
	tcase_add_test(tests, it_shares_no_memory_and_a_crash_ends_one_request);
	tcase_add_test(tests, a_loop_ends_with_its_credit_and_its_time_is_counted);
	tcase_add_test(tests, a_child_that_does_not_answer_is_given_up);
	tcase_add_test(tests, it_outlives_an_interrupt_and_no_request_is_blamed_for_a_kill);
	suite_add_tcase(suite, tests);
	return suite;
}
