// SPDX-License-Identifier: GPL-2.0-or-later
// Whatever a library does in the child, the parent gets what was whole and a clear word.
#include "source/isolate.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "ledger/outcome.h"

#define MANY (200 * SOURCE_BATCH + 3)

enum ending {
	ENDS_WELL,
	ENDS_IN_ERROR,
	ENDS_IN_ABORT,
	ENDS_IN_EXIT,
	IS_KILLED,
	NEVER_ENDS,
};

struct plot {
	size_t switches;
	enum ending ending;
};

static struct tape tape;
static struct error error;

static void set_up(void)
{
	tape_init(&tape);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
}

static void clean_up(void)
{
	tape_release(&tape);
	ck_assert_msg(waitpid(-1, NULL, WNOHANG) < 0, "a child is left");
}

static int act(void *context, struct source *source, struct error *message)
{
	const struct plot *plot = context;

	puts("stray output");
	source->knows = KNOWS_FORKS;
	source_set_text(source, "text", "early");
	for (size_t i = 0; i < plot->switches; i++) {
		AUTO_FREE char *name = xasprintf("name %zu", i);
		uint32_t id = intern_string(&source->strings, name);

		source->bytes_read = i;
		*source_next(source) = (struct event){ i, EVENT_SWITCH, .words = { id } };
	}
	source_set_text(source, "text", "late");
	source_set_number(source, "number", -7);
	source_warn(source, "a warning");
	if (plot->ending == ENDS_IN_ABORT)
		abort();
	if (plot->ending == ENDS_IN_EXIT)
		exit(0);
	if (plot->ending == IS_KILLED)
		raise(SIGKILL);
	while (plot->ending == NEVER_ENDS)
		pause();
	return plot->ending == ENDS_IN_ERROR ? fail(message, EDOM, "two\nlines") : 0;
}

static int play(size_t switches, enum ending ending)
{
	return run_isolated("libfoo", "a.dat", act, &(struct plot){ switches, ending },
			    &tape.source, &error);
}

START_TEST(everything_comes_across)
{
	intern_string(&tape.source.strings, "from before");
	source_warn(&tape.source, "from before");
	ck_assert_int_eq(play(MANY, ENDS_WELL), 0);
	ck_assert_uint_eq(tape.events.count, MANY);
	vector_each (event, &tape.events) {
		AUTO_FREE char *name = xasprintf("name %td", event - tape.events.items);

		require(!strcmp(intern_text(&tape.source.strings, event->words[0]), name), "%s",
			name);
	}
	ck_assert_uint_eq(tape.source.knows, KNOWS_FORKS);
	ck_assert_uint_eq(tape.source.bytes_read, MANY - 1);
	ck_assert_str_eq(source_fact(&tape.source, "text")->text, "late");
	ck_assert_int_eq(source_fact(&tape.source, "number")->number, -7);
	ck_assert_uint_eq(tape.source.warnings.count, 2);
	ck_assert_str_eq(tape.source.warnings.items[1], "a warning");
}

START_TEST(an_error_comes_across)
{
	ck_assert_int_eq(play(0, ENDS_IN_ERROR), -EDOM);
	ck_assert_str_eq(error.text, "two\nlines");
}

START_TEST(a_crash_before_any_switch_is_an_error)
{
	ck_assert_int_eq(play(0, ENDS_IN_ABORT), -EBADMSG);
	ck_assert_str_eq(error.text, "a.dat is damaged: libfoo crashed (Aborted) while reading it");
}

START_TEST(exit_is_no_success)
{
	ck_assert_int_eq(play(0, ENDS_IN_EXIT), -EBADMSG);
	ck_assert_ptr_nonnull(strstr(error.text, "libfoo gave up"));
}

START_TEST(a_later_crash_is_a_warning)
{
	ck_assert_int_eq(play(MANY, _i), 0);
	ck_assert_uint_eq(tape.events.count, MANY - MANY % SOURCE_BATCH);
	ck_assert_uint_eq(tape.source.warnings.count, 1);
	ck_assert_ptr_nonnull(strstr(tape.source.warnings.items[0], "The rest is left out"));
}

START_TEST(a_kill_is_not_the_files_fault)
{
	ck_assert_int_eq(play(MANY, IS_KILLED), -ECHILD);
	ck_assert_ptr_nonnull(strstr(error.text, "a.dat was killed"));
}

static void take_signal(UNUSED int signal)
{
}

static int signal_and_act(void *context, struct source *source, struct error *message)
{
	for (int i = 0; i < 20; i++) {
		usleep(1000);
		kill(getppid(), SIGUSR2);
	}
	return act(context, source, message);
}

START_TEST(a_signal_for_the_parent_loses_nothing)
{
	sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = take_signal }, NULL);
	ck_assert_int_eq(run_isolated("libfoo", "a.dat", signal_and_act,
				      &(struct plot){ MANY, ENDS_WELL }, &tape.source, &error),
			 0);
	ck_assert_uint_eq(tape.events.count, MANY);
}

static int refuse(UNUSED void *context, UNUSED const struct event *events, UNUSED size_t count)
{
	return -ECANCELED;
}

START_TEST(a_consumers_failure_ends_the_child)
{
	tape.source.consume = refuse;
	ck_assert_int_eq(play(MANY, NEVER_ENDS), -ECANCELED);
}

START_TEST(the_child_prints_nothing)
{
	AUTO_FCLOSE FILE *capture = tmpfile();
	AUTO_CLOSE int saved = dup(STDOUT_FILENO);

	fflush(stdout);
	dup2(fileno(capture), STDOUT_FILENO);
	setvbuf(stdout, NULL, _IONBF, 0);
	play(0, ENDS_IN_EXIT);
	dup2(saved, STDOUT_FILENO);
	ck_assert_int_eq(lseek(fileno(capture), 0, SEEK_END), 0);
}

static int read_one_switch(UNUSED struct input *input, UNUSED const struct read_options *options,
			   struct source *source, UNUSED struct error *message)
{
	source_add(source, EVENT_SWITCH, 1);
	return source_flush(source);
}

// The limit on processes does not bind root, so this one denies the child its pipe.
START_TEST(our_own_reader_does_without_a_child)
{
	CLEANUP(input_close) struct input input;
	struct rlimit usual;

	ck_assert_int_eq(input_open(&input, "/proc/self/exe", &tape.source, &error), 0);
	getrlimit(RLIMIT_NOFILE, &usual);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, usual.rlim_max });

	int result = read_beside(0, read_one_switch, &input, NULL, &tape.source, &error);

	setrlimit(RLIMIT_NOFILE, &usual);
	ck_assert_int_eq(result, 0);
	ck_assert_uint_eq(tape.events.count, 1);
}

Suite *test_suite(void)
{
	Suite *suite = suite_create("isolate");
	TCase *tests = tcase_create("isolate");

	tcase_set_timeout(tests, 0);
	tcase_add_checked_fixture(tests, set_up, clean_up);
	tcase_add_test(tests, everything_comes_across);
	tcase_add_test(tests, an_error_comes_across);
	tcase_add_test(tests, a_crash_before_any_switch_is_an_error);
	tcase_add_test(tests, exit_is_no_success);
	tcase_add_test(tests, a_signal_for_the_parent_loses_nothing);
	tcase_add_test(tests, a_kill_is_not_the_files_fault);
	tcase_add_loop_test(tests, a_later_crash_is_a_warning, ENDS_IN_ABORT, ENDS_IN_EXIT + 1);
	tcase_add_test(tests, a_consumers_failure_ends_the_child);
	tcase_add_test(tests, the_child_prints_nothing);
	tcase_add_test(tests, our_own_reader_does_without_a_child);
	suite_add_tcase(suite, tests);
	return suite;
}
