// SPDX-License-Identifier: GPL-2.0-or-later
// What the writer leaves when it is killed, or cannot write.
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

#include "tape.h"

#define DISK_SIZE (1 << 20)

// Returns what recording_write() did. The tape's status and error are recording_finish()'s.
static int record_to(struct tape *tape, int fd)
{
	struct recording_writer *writer = recording_writer_create(fd, "out.data", &tape->source);
	int status = tape_write(tape, writer, SOURCE_BATCH);

	source_set_number(&tape->source, FACT_COMMAND_EXIT, 7);
	tape->status = recording_finish(writer, &tape->error);
	recording_writer_destroy(writer);
	return status;
}

static void assert_fails_with(struct tape *tape, int fd, int code)
{
	AUTO_FREE char *message = xasprintf("cannot write out.data: %s", strerror(code));

	ck_assert_int_eq(record_to(tape, fd), -code);
	ck_assert_int_eq(tape->status, -code);
	ck_assert_str_eq(tape->error.text, message);
}

START_TEST(being_killed_loses_about_half_a_second)
{
	AUTO_TAPE struct tape *tape = tape_create();
	AUTO_CLOSE int fd = memfd_create("recording", 0);
	const uint64_t end = 3300 * NS_PER_MS;

	source_set_text(&tape->source, FACT_KERNEL, "6.1");
	for (uint64_t time = 0; time <= end; time += 20 * NS_PER_MS)
		*vector_add(&tape->events) = (struct event){ time, EVENT_WATERMARK };

	pid_t child = fork();

	if (!child) {
		tape_write(tape, recording_writer_create(fd, "test", &tape->source), 1);
		raise(SIGKILL);
	}
	waitpid(child, NULL, 0);

	AUTO_TAPE struct tape *copy = replay_fd(fd);

	assert_starts_alike(tape, copy);
	ck_assert_uint_ge(copy->events.items[copy->events.count - 1].time, end - 500 * NS_PER_MS);
	assert_text_fact(copy, FACT_KERNEL, "6.1");
	assert_last_warning(copy, "no end marker");
}

START_TEST(a_closed_pipe_is_an_error)
{
	AUTO_TAPE struct tape *tape = tape_sample();
	int ends[2];

	signal(SIGPIPE, SIG_DFL);
	ck_assert_int_eq(pipe(ends), 0);
	close(ends[0]);
	assert_fails_with(tape, ends[1], EPIPE);
}

START_TEST(a_full_device_is_an_error)
{
	AUTO_TAPE struct tape *tape = tape_sample();
	AUTO_CLOSE int fd = open("/dev/full", O_WRONLY);

	assert_fails_with(tape, fd, ENOSPC);
}

START_TEST(a_limit_on_file_size_is_an_error)
{
	AUTO_TAPE struct tape *tape = tape_random(1, 400000, 8, 100);
	AUTO_CLOSE int fd = memfd_create("recording", 0);

	signal(SIGXFSZ, SIG_DFL);
	ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ DISK_SIZE, DISK_SIZE }), 0);
	assert_fails_with(tape, fd, EFBIG);

	AUTO_TAPE struct tape *copy = replay_fd(fd);

	assert_starts_alike(tape, copy);
	ck_assert_uint_gt(copy->events.count, 0);
	assert_last_warning(copy, "ends inside a block");
}

static const struct event invalid[] = {
	{ .type = 0 },
	{ .type = EVENT_SEEN, .cpu = CPU_UNKNOWN },
	{ .type = EVENT_SEEN, .current = -2 },
	{ .type = EVENT_SEEN, .time = TIME_LIMIT + 1 },
	{ .type = EVENT_SEEN, .words = { 1 } },
	{ .type = EVENT_NAME, .name = { 1, 1000 } },
};

START_TEST(an_event_that_could_not_be_read_is_not_written)
{
	AUTO_TAPE struct tape *tape = tape_sample();
	AUTO_CLOSE int fd = memfd_create("recording", 0);
	size_t valid = tape->events.count;

	*vector_add(&tape->events) = invalid[_i];
	// Nothing of these may show: a new shape, and a time that is given in full.
	*vector_add(&tape->events) =
		(struct event){ .type = EVENT_SEEN, .time = TIME_LIMIT, .current = 77 };
	*vector_add(&tape->events) = invalid[_i];
	ck_assert_int_eq(record_to(tape, fd), -EINVAL);
	ck_assert(strstr(tape->error.text, "cannot record an event"));
	tape->events.count = valid;

	AUTO_TAPE struct tape *copy = replay_fd(fd);

	assert_same_events(tape, copy);
}

// In a mount namespace of this process alone.
static bool mount_small_disk(void)
{
	return !unshare(CLONE_NEWNS) && !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) &&
	       !mount("small", "/tmp", "tmpfs", 0, "size=1m");
}

START_TEST(it_stops_before_the_disk_is_full)
{
	AUTO_TAPE struct tape *tape = tape_random(1, 600000, 8, 100);
	struct statvfs disk;

	ck_assert(mount_small_disk());

	AUTO_CLOSE int fd = open("/tmp", O_RDWR | O_TMPFILE, 0600);

	ck_assert_int_eq(record_to(tape, fd), RECORDING_DISK_LOW);
	ck_assert_int_eq(tape->status, 0);
	ck_assert_int_eq(fstatvfs(fd, &disk), 0);
	ck_assert_uint_ge((disk.f_bavail + 1) * disk.f_frsize, DISK_SIZE / 20);

	AUTO_TAPE struct tape *copy = replay_fd(fd);

	assert_starts_alike(tape, copy);
	ck_assert_uint_gt(copy->events.count, 0);
	assert_same_notes(tape, copy);
	assert_last_warning(copy, "stopped early, to leave 51 KiB free");
}

START_TEST(a_disk_that_is_full_already_is_an_error)
{
	AUTO_TAPE struct tape *tape = tape_sample();

	ck_assert(mount_small_disk());

	AUTO_CLOSE int filler = open("/tmp", O_RDWR | O_TMPFILE, 0600);
	AUTO_CLOSE int fd = open("/tmp", O_RDWR | O_TMPFILE, 0600);

	ck_assert_int_eq(fallocate(filler, 0, 0, DISK_SIZE), 0);
	assert_fails_with(tape, fd, ENOSPC);
	ck_assert_uint_eq(tape->source.warnings.count, 1); // the sample's own
}

static bool may_mount(void)
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(!mount_small_disk());
	return waitpid(child, &status, 0) == child && !status;
}

Suite *test_suite(void)
{
	Suite *suite = suite_create("failures to record");
	TCase *tests = tcase_create("all");

	tcase_set_timeout(tests, 60);
	tcase_add_test(tests, being_killed_loses_about_half_a_second);
	tcase_add_test(tests, a_closed_pipe_is_an_error);
	tcase_add_test(tests, a_full_device_is_an_error);
	tcase_add_test(tests, a_limit_on_file_size_is_an_error);
	tcase_add_loop_test(tests, an_event_that_could_not_be_read_is_not_written, 0,
			    ARRAY_SIZE(invalid));
	if (may_mount()) {
		tcase_add_test(tests, it_stops_before_the_disk_is_full);
		tcase_add_test(tests, a_disk_that_is_full_already_is_an_error);
	} else {
		fputs("skipping the tests of a small disk: cannot mount one\n", stderr);
	}
	suite_add_tcase(suite, tests);
	return suite;
}
