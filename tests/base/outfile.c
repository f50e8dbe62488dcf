// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "harness.h"

#define CALLER 61001
#define CALLER_GROUP 61002
#define STRANGER 61003

static char folder[] = "/tmp/alltime-test-XXXXXX";
static struct error error;

static void enter_folder(void)
{
	ck_assert(mkdtemp(folder) && !chdir(folder));
	unsetenv("SUDO_UID");
	unsetenv("SUDO_GID");
	umask(022);
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int kind UNUSED,
			struct FTW *walk UNUSED)
{
	return remove(path);
}

static void remove_folder(void)
{
	ck_assert_int_eq(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

static void be_under_sudo(void)
{
	setenv("SUDO_UID", "61001", 1);
	setenv("SUDO_GID", "61002", 1);
}

static struct outfile *begin(const char *path, enum outfile_kind kind, const char *text)
{
	struct outfile *file;

	ck_assert_msg(!outfile_open(&file, path, kind, &error), "%s", error.text);
	ck_assert(fcntl(outfile_fd(file), F_GETFD) & FD_CLOEXEC);
	ck_assert_int_eq(write(outfile_fd(file), text, strlen(text)), strlen(text));
	return file;
}

static void create(const char *path, enum outfile_kind kind, const char *text)
{
	struct outfile *file = begin(path, kind, text);

	ck_assert_msg(!outfile_commit(file, &error), "%s", error.text);
	outfile_close(file);
}

static void assert_refused(const char *path, int code)
{
	struct outfile *file;

	ck_assert_int_eq(outfile_open(&file, path, OUTFILE_RECORDING, &error), -code);
	ck_assert_msg(strstr(error.text, path), "%s", error.text);
}

static void assert_holds(const char *path, const char *text)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK);
	char held[32] = "";

	ck_assert_int_ge(read(fd, held, sizeof(held) - 1), 0);
	ck_assert_str_eq(held, text);
}

static void assert_entries(size_t count)
{
	glob_t found;

	ck_assert_int_eq(glob("*", GLOB_PERIOD, NULL, &found), 0);
	ck_assert_uint_eq(found.gl_pathc, count + 2); // with . and ..
	globfree(&found);
}

static struct stat status_of(const char *path)
{
	struct stat status;

	ck_assert_int_eq(lstat(path, &status), 0);
	return status;
}

static void plant_link(const char *target, const char *path, uid_t owner)
{
	ck_assert(!symlink(target, path) && !lchown(path, owner, -1));
}

START_TEST(modes)
{
	create("report", OUTFILE_REPORT, "");
	ck_assert_uint_eq(status_of("report").st_mode, S_IFREG | 0644);
	ck_assert_int_eq(chmod("report", 0600), 0);
	create("report", OUTFILE_REPORT, "");
	ck_assert_uint_eq(status_of("report").st_mode, S_IFREG | 0600);
	umask(_i ? 0 : 0277);
	create("run", OUTFILE_RECORDING, "");
	ck_assert_uint_eq(status_of("run").st_mode, S_IFREG | 0600);
	assert_entries(2);
}

START_TEST(a_recording_is_kept_as_old_only_at_the_commit)
{
	create("run", OUTFILE_RECORDING, "first");
	create("run", OUTFILE_RECORDING, "second");
	outfile_close(begin("run", OUTFILE_RECORDING, "never committed"));

	struct outfile *file = begin("run", OUTFILE_RECORDING, "third");

	assert_holds("run", "second");
	assert_holds("run.old", "first");
	ck_assert_int_eq(outfile_commit(file, &error), 0);
	ck_assert_int_eq(write(outfile_fd(file), "!", 1), 1);
	outfile_close(file);
	assert_holds("run", "third!");
	assert_holds("run.old", "second");
	assert_entries(2);
}

START_TEST(a_recording_that_cannot_be_kept_is_not_replaced)
{
	create("run", OUTFILE_RECORDING, "first");
	ck_assert_int_eq(mkfifo("run.old", 0600), 0);

	struct outfile *file = begin("run", OUTFILE_RECORDING, "second");

	ck_assert_int_eq(outfile_commit(file, &error), -EEXIST);
	outfile_close(file);
	assert_holds("run", "first");
	assert_entries(2);
}

START_TEST(a_new_recording_replaces_nothing_and_follows_no_link)
{
	struct outfile *file = begin("run", OUTFILE_NEW_RECORDING, "late");

	create("run", OUTFILE_NEW_RECORDING, "first");
	ck_assert_int_eq(outfile_commit(file, &error), -EEXIST);
	outfile_close(file);
	ck_assert_int_eq(symlink("absent", "link"), 0);
	ck_assert_int_eq(outfile_open(&file, "link", OUTFILE_NEW_RECORDING, &error), -EEXIST);
	ck_assert_int_eq(outfile_open(&file, "./run", OUTFILE_NEW_RECORDING, &error), -EEXIST);
	ck_assert_uint_eq(status_of("run").st_mode & 0777, 0600);
	assert_holds("run", "first");
	assert_entries(2);
}

START_TEST(a_new_recording_that_came_second_takes_another_name)
{
	struct outfile *file = begin("run", OUTFILE_NEW_RECORDING, "late");

	create("run", OUTFILE_NEW_RECORDING, "first");
	ck_assert_int_eq(outfile_commit(file, &error), -EEXIST);
	outfile_rename(file, "./next");
	ck_assert_int_eq(outfile_commit(file, &error), 0);
	outfile_close(file);
	assert_holds("run", "first");
	assert_holds("next", "late");
	assert_entries(2);
}

START_TEST(other_names_of_a_file_are_left_alone)
{
	create("precious", OUTFILE_REPORT, "kept");
	ck_assert(!link("precious", "run") && !symlink("precious", "run.old"));
	create("run", _i, "new");
	assert_holds("run", "new");
	assert_holds("precious", "kept");
}

START_TEST(our_own_links_are_followed)
{
	AUTO_FREE char *absolute = xasprintf("%s//real/", folder);

	ck_assert(!mkdir("real", 0700) && !symlink(absolute, "linked"));
	ck_assert_int_eq(symlink("linked/../real/./run", "latest"), 0);
	create("latest", OUTFILE_RECORDING, "first");
	create("latest", OUTFILE_RECORDING, "second");
	ck_assert(S_ISLNK(status_of("latest").st_mode));
	assert_holds("real/run", "second");
	assert_holds("real/run.old", "first");
}

START_TEST(wrong_paths)
{
	create("file", OUTFILE_REPORT, "");
	ck_assert(!mkdir("folder", 0700) && !symlink("loop", "loop"));
	assert_refused("", ENOENT);
	assert_refused("absent/run", ENOENT);
	assert_refused("absent/", ENOENT);
	assert_refused("file/run", ENOTDIR);
	assert_refused("folder", EISDIR);
	assert_refused("folder/", EISDIR);
	assert_refused("loop", ELOOP);
	assert_entries(3);
}

START_TEST(a_fifo_is_only_written_to)
{
	be_under_sudo();
	ck_assert_int_eq(mkfifo("fifo", 0644), 0);

	AUTO_CLOSE int reader = open("fifo", O_RDONLY | O_NONBLOCK);

	ck_assert_int_ge(reader, 0);
	create("fifo", OUTFILE_RECORDING, "through");
	assert_holds("fifo", "through");
	ck_assert_uint_eq(status_of("fifo").st_mode, S_IFIFO | 0644);
	ck_assert_uint_eq(status_of("fifo").st_uid, geteuid());
	assert_entries(1);
}

START_TEST(a_descriptor_is_only_written_to)
{
	create("log", OUTFILE_REPORT, "before ");

	AUTO_CLOSE int fd = open("log", O_WRONLY | O_APPEND);
	AUTO_FREE char *path = xasprintf("/dev/fd/%d", fd);

	create(path, OUTFILE_RECORDING, "after");
	assert_holds("log", "before after");
	assert_entries(1);
}

// As in `alltime -o /dev/stdout -- CMD >log`, where the command writes to it too.
START_TEST(a_descriptor_keeps_its_position)
{
	AUTO_CLOSE int fd = open("log", O_WRONLY | O_CREAT, 0600);
	AUTO_FREE char *path = xasprintf("/dev/fd/%d", fd);

	create(path, OUTFILE_REPORT, "ours ");
	ck_assert_int_eq(write(fd, "theirs", 6), 6);
	assert_holds("log", "ours theirs");
}

START_TEST(the_sudo_caller_gets_the_file)
{
	create("run", OUTFILE_RECORDING, "");
	be_under_sudo();
	create("run", OUTFILE_RECORDING, "");
	ck_assert_uint_eq(status_of("run").st_uid, geteuid() ? geteuid() : CALLER);
	ck_assert_uint_eq(status_of("run").st_gid, geteuid() ? getegid() : CALLER_GROUP);
	ck_assert_uint_eq(status_of("run.old").st_uid, geteuid());
	setenv("SUDO_UID", "61001x", 1);
	create("run", OUTFILE_RECORDING, "");
	ck_assert_uint_eq(status_of("run").st_uid, geteuid());
}

START_TEST(root_follows_no_planted_link)
{
	be_under_sudo();
	ck_assert_int_eq(mkdir("real", 0700), 0);
	create("real/precious", OUTFILE_REPORT, "kept");
	plant_link("real/precious", "strangers", STRANGER);
	plant_link("real/precious", "callers", CALLER);
	plant_link("real/absent", "dangling", STRANGER);
	plant_link("strangers", "roots", 0);
	plant_link("real", "strangers-folder", STRANGER);
	plant_link("real", "callers-folder", CALLER);
	assert_refused("strangers", EACCES);
	assert_refused("callers", EACCES);
	assert_refused("dangling", EACCES);
	assert_refused("roots", EACCES);
	assert_refused("strangers-folder/precious", EACCES);
	assert_holds("real/precious", "kept");
	create("callers-folder/run", OUTFILE_RECORDING, "fine");
	assert_holds("real/run", "fine");
}

START_TEST(root_writes_to_no_strangers_fifo)
{
	ck_assert(!mkfifo("fifo", 0666) && !chown("fifo", STRANGER, -1));
	assert_refused("fifo", EACCES);
}

// So a kill at any moment leaves no other. The index is the kind.
START_TEST(a_file_has_no_name_before_its_own)
{
	AUTO_CLOSE int unnamed = open(".", O_RDWR | O_TMPFILE, 0600);
	AUTO_CLOSE int watch = inotify_init1(IN_NONBLOCK);
	_Alignas(struct inotify_event) char news[4096];
	const struct inotify_event *first = (void *)news;

	if (unnamed < 0)
		return;
	if (_i == OUTFILE_RECORDING)
		create("run", OUTFILE_RECORDING, "old");
	ck_assert_int_ge(inotify_add_watch(watch, ".", IN_CREATE), 0);
	create("run", _i, "new");

	ssize_t size = read(watch, news, sizeof(news));

	ck_assert_int_gt(size, 0);
	ck_assert_str_eq(first->name, "run");
	ck_assert_int_eq(size, sizeof(*first) + first->len);
	assert_holds("run", "new");
}

static pid_t doomed_group;
static int deadly_signal;

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the linker's names
__typeof__(renameat) __real_renameat, __wrap_renameat;

int __wrap_renameat(int from_folder, const char *from, int to_folder, const char *to)
{
	if (doomed_group)
		kill(-doomed_group, deadly_signal);
	return __real_renameat(from_folder, from, to_folder, to);
}
// NOLINTEND(*-reserved-identifier,cert-dcl*)

START_TEST(a_kill_while_a_file_is_replaced_leaves_no_other)
{
	AUTO_CLOSE int unnamed = open(".", O_RDWR | O_TMPFILE, 0600);
	int alive[2], status;

	if (unnamed < 0)
		return;
	create("run", OUTFILE_REPORT, "old");
	deadly_signal = _i ? SIGUSR1 : SIGKILL;

	struct outfile *file = begin("run", _i ? OUTFILE_PUBLIC : OUTFILE_REPORT, "new");

	ck_assert(!pipe(alive));

	pid_t child = fork();

	if (!child) {
		doomed_group = setsid();
		_exit(doomed_group < 0 || outfile_commit(file, &error));
	}
	close(alive[1]);
	ck_assert_int_eq(read(alive[0], &status, 1), 0);
	close(alive[0]);
	outfile_close(file);
	ck_assert(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
	assert_holds("run", "new");
	assert_entries(1);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("output files");
	TCase *tests = tcase_create("all");

	tcase_set_timeout(tests, 60);
	tcase_add_checked_fixture(tests, enter_folder, remove_folder);
	tcase_add_loop_test(tests, modes, 0, 2);
	tcase_add_test(tests, a_recording_is_kept_as_old_only_at_the_commit);
	tcase_add_test(tests, a_recording_that_cannot_be_kept_is_not_replaced);
	tcase_add_loop_test(tests, other_names_of_a_file_are_left_alone, OUTFILE_REPORT,
			    OUTFILE_RECORDING + 1);
	tcase_add_test(tests, a_new_recording_replaces_nothing_and_follows_no_link);
	tcase_add_test(tests, a_new_recording_that_came_second_takes_another_name);
	tcase_add_loop_test(tests, a_file_has_no_name_before_its_own, 0, OUTFILE_NEW_RECORDING + 1);
	tcase_add_loop_test(tests, a_kill_while_a_file_is_replaced_leaves_no_other, 0, 2);
	tcase_add_test(tests, our_own_links_are_followed);
	tcase_add_test(tests, wrong_paths);
	tcase_add_test(tests, a_fifo_is_only_written_to);
	tcase_add_test(tests, a_descriptor_is_only_written_to);
	tcase_add_test(tests, a_descriptor_keeps_its_position);
	tcase_add_test(tests, the_sudo_caller_gets_the_file);
	if (!geteuid()) {
		tcase_add_test(tests, root_follows_no_planted_link);
		tcase_add_test(tests, root_writes_to_no_strangers_fifo);
	}
	suite_add_tcase(suite, tests);
	return suite;
}
