// SPDX-License-Identifier: GPL-2.0-or-later
// `alltime record --last`: joins the flight recorder to the running kernel, to signals and to
// files.
#include <errno.h>
#include <inttypes.h>
#include <signal.h>

#include "base/cleanup.h"
#include "cli/flight_files.h"
#include "cli/message.h"
#include "cli/record.h"
#include "view/units.h"

static const int asking_signals[] = { SIGUSR1, SIGUSR2 };
static atomic_bool asked;

struct run {
	const struct call *call;
	struct source source;
	struct flight_files files;
	struct flight *flight;
	struct live *live;
	bool has_begun;
	size_t warnings_said;
};

static void note_signal(UNUSED int signal)
{
	asked = true;
}

// An exec undoes a handler. But until the command has started, what it should inherit must stay.
static void hear_signals(bool command_has_started)
{
	const struct sigaction ours = { .sa_handler = note_signal, .sa_flags = SA_RESTART };
	struct sigaction old;
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(asking_signals); i++) {
		sigaddset(&set, asking_signals[i]);
		sigaction(asking_signals[i], NULL, &old);
		if (command_has_started || old.sa_handler == SIG_DFL)
			sigaction(asking_signals[i], &ours, NULL);
	}
	if (command_has_started)
		pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

static void take_stock(void *context, bool ends_file)
{
	live_take_stock(((struct run *)context)->live, ends_file);
}

static bool was_asked(UNUSED void *context)
{
	return atomic_exchange(&asked, false);
}

static bool has_all_files(const struct run *run)
{
	return run->files.written >= run->call->flight.max_files;
}

static bool is_ready(void *context)
{
	struct run *run = context;

	return !flight_files_are_busy(&run->files) && !has_all_files(run);
}

static void deliver(void *context, struct clip *clip)
{
	struct run *run = context;

	flight_files_wait(&run->files);
	if (has_all_files(run))
		clip_destroy(clip);
	else
		flight_files_write(&run->files, clip);
}

static void warn_of_selection(const struct run *run, bool threads_too)
{
	CLEANUP(report_release) struct report report = { 0 };

	flight_check_selection(run->flight, threads_too, &report);
	vector_each (warning, &report.warnings)
		say("warning: %s", *warning);
}

// A day is a long time to wait behind a mistyped name. A command's threads are still to come.
static void say_beginning(struct run *run)
{
	say_warnings(&run->source, 0);
	run->warnings_said = run->source.warnings.count;
	warn_of_selection(run, !run->call->live.command);
	say("keeping the last %s; kill -USR2 %d writes a file",
	    say_duration(run->call->flight.last).text, getpid());
}

static bool attend(void *context)
{
	struct run *run = context;

	if (!run->has_begun) {
		run->has_begun = true;
		hear_signals(true);
		say_beginning(run);
	}
	flight_attend(run->flight);
	if (!has_all_files(run))
		return true;
	say("that is all that --max-files %" PRIu64 " allows, so the recording ends.",
	    run->call->flight.max_files);
	return false;
}

static int check_thresholds(const struct run *run, struct error *error)
{
	const uint64_t *thresholds = run->call->flight.thresholds;

	if (!(run->source.knows & KNOWS_ONLY_TARGET))
		return 0;
	if (thresholds[STALL_BLOCK])
		return fail(
			error, EPERM,
			"--on-block needs root: without it one kind of block looks like another.\n"
			"Put sudo in front, or use --on-sleep for blocks of any kind.");
	if (thresholds[STALL_NOISE])
		return fail(error, EPERM,
			    "--on-noise needs root: without it interrupts cannot be seen.\n"
			    "Put sudo in front, or use --on-wait for preemptions.");
	if (thresholds[STALL_WAIT])
		say("warning: without root, --on-wait sees waits after a preemption or a fork. One after a wake-up is part of the block, for --on-sleep.");
	return 0;
}

static int say_outcome(struct run *run, struct error *error)
{
	uint64_t written = run->files.written, failed = run->files.failed;
	uint64_t skipped = flight_skipped(run->flight);
	const struct fact *dropped = source_fact(&run->source, FACT_OVERFLOWED);

	if (dropped && dropped->number)
		say("full buffers dropped %s event%s, which may have hidden a stall.",
		    say_count(dropped->number).text, plural(dropped->number));
	if (skipped)
		say("%s stall%s came within --min-gap of a file, and got none.",
		    say_count(skipped).text, plural(skipped));
	if (!written && !failed && run->call->live.command)
		warn_of_selection(run, true);
	if (!written && !failed)
		say("nothing set the recorder off, so there is no file.");
	return failed ? fail(error, EIO, "%s file%s could not be written.", say_count(failed).text,
			     plural(failed))
		      : 0;
}

static void run_release(struct run *run)
{
	flight_files_close(&run->files);
	live_close(run->live);
	if (run->flight)
		flight_destroy(run->flight);
	source_release(&run->source);
}

int record_flight(struct call *call, int *command_status, struct error *error)
{
	CLEANUP(run_release) struct run run = { .call = call };
	const struct flight_hooks hooks = { take_stock, was_asked, is_ready, deliver, &run };
	int result = flight_files_open(&run.files, call->given[OPTION_OUTPUT] ?: DEFAULT_RECORDING,
				       error);

	if (result)
		return result;
	hear_signals(false);
	call->flight.has_command = call->live.command;
	run.flight = flight_create(&call->flight, &hooks, &run.source, &call->selection, getpid());
	call->live.ends_on_quit = true; // a stall that awaits its file is only in our memory
	call->live.attend = attend;
	call->live.context = &run;
	if ((result = live_open(&run.live, &call->live, &run.source, error)
			      ?: check_thresholds(&run, error)))
		return result;
	result = live_run(run.live, error);
	if (call->live.command)
		*command_status = live_command_status(run.live);
	flight_files_wait(&run.files);
	say_warnings(&run.source, run.warnings_said);
	if (result && result == run.source.status)
		return fail(error, -result, "cannot keep an event: the format does not allow it");
	return result ?: say_outcome(&run, error);
}
