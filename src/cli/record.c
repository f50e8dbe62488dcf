// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/record.h"

#include "base/cleanup.h"
#include "base/outfile.h"
#include "cli/message.h"
#include "cli/shell.h"
#include "source/recording/writer.h"
#include "source/scratch.h"
#include "view/units.h"

DEFINE_CLEANUP(struct live *, live_close)
DEFINE_CLEANUP(struct outfile *, outfile_close)

struct recorder {
	struct source source;
	struct recording_writer *writer;
	uint64_t opened, latest;
	uint64_t lost_events;
	VECTOR(uint64_t) unhealed; // by CPU: lost before the window, with no event since
};

static int run_live(const struct call *call, struct live *live, int *command_status,
		    struct error *error)
{
	if (!call->live.command && !call->live.duration && isatty(STDERR_FILENO))
		say("recording; Ctrl-C ends it");

	int result = live_run(live, error);

	if (call->live.command)
		*command_status = live_command_status(live);
	return result;
}

int read_live(const struct call *call, struct source *source, int *command_status,
	      struct error *error)
{
	CLEANUP(live_close_cleanup) struct live *live = NULL;

	return live_open(&live, &call->live, source, error)
		       ?: run_live(call, live, command_status, error);
}

// As in the books, a loss before the window counts only if its gap reaches into the window.
static void tally_before_window(struct recorder *recorder, const struct event *event)
{
	if (event->type == EVENT_WINDOW_OPEN) {
		recorder->opened = recorder->latest = event->time;
		vector_each (count, &recorder->unhealed)
			recorder->lost_events += *count;
	} else if (event_is_on_cpu(event->type) ||
		   (event->type == EVENT_LOST && event->cpu != CPU_UNKNOWN)) {
		vector_grow(&recorder->unhealed, event->cpu + 1U);

		uint64_t *count = &recorder->unhealed.items[event->cpu];

		*count = event->type == EVENT_LOST ? *count + MAX(event->lost.count, 1) : 0;
	}
}

static int tally_and_write(void *context, const struct event *events, size_t count)
{
	struct recorder *recorder = context;

	for (const struct event *event = events; event < events + count; event++) {
		if (unlikely(!recorder->opened)) {
			tally_before_window(recorder, event);
			continue;
		}
		if (likely(event_is_on_cpu(event->type)))
			continue;
		if (event->type == EVENT_LOST && recorder->opened)
			recorder->lost_events += MAX(event->lost.count, 1);
		if (event_is_timed(event->type))
			recorder->latest = event->time;
	}
	return recording_write(recorder->writer, events, count);
}

static void recorder_start(struct recorder *recorder, int fd, const char *name)
{
	recorder->source.consume = tally_and_write;
	recorder->source.context = recorder;
	recorder->writer = recording_writer_create(fd, name, &recorder->source);
}

// `result` is that of the live run.
static int recorder_finish(struct recorder *recorder, int result, struct error *error)
{
	if (result && result != recorder->source.status)
		return result;
	source_flush(&recorder->source);
	return recording_finish(recorder->writer, error);
}

static void recorder_release(struct recorder *recorder)
{
	if (recorder->writer)
		recording_writer_destroy(recorder->writer);
	free(recorder->unhealed.items);
	source_release(&recorder->source);
}

static int spool(const struct call *call, int fd, int *command_status, struct error *error)
{
	CLEANUP(recorder_release) struct recorder recorder = { 0 };

	recorder_start(&recorder, fd, "the temporary recording");
	return recorder_finish(&recorder, read_live(call, &recorder.source, command_status, error),
			       error);
}

int read_live_spooled(const struct call *call, struct source *source, int *command_status,
		      struct error *error)
{
	AUTO_CLOSE int fd = scratch_file(error);

	if (fd < 0)
		return fd;

	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);

	return spool(call, fd, command_status, error)
		       ?: source_read_file(path, &call->reading, source, error);
}

static void say_outcome(const struct recorder *recorder, const char *name)
{
	uint64_t duration = recorder->opened ? recorder->latest - recorder->opened : 0;

	say("wrote %s: %s, %s, %s event%s lost.%s", name,
	    say_bytes(recording_size(recorder->writer)).text, say_duration(duration).text,
	    say_count(recorder->lost_events).text, plural(recorder->lost_events),
	    recorder->lost_events ? loss_advice(&recorder->source) : "");
}

// A disk that cannot take even the header must not cost an earlier recording its place.
static int take_place(struct recorder *recorder, struct outfile *file, struct error *error)
{
	if (recording_write(recorder->writer, NULL, 0))
		return recording_finish(recorder->writer, error);
	return outfile_commit(file, error);
}

static int record_into(const struct call *call, struct recorder *recorder, struct outfile *file,
		       int *command_status, struct error *error)
{
	CLEANUP(live_close_cleanup) struct live *live = NULL;
	// The file takes its place at once, so as to outlive a kill -9. But a mistyped command must
	// not push an earlier recording aside.
	bool doubtful = call->live.command && !command_exists(call->live.command[0]);
	int result = live_open(&live, &call->live, &recorder->source, error);

	if (!result && file && !doubtful)
		result = take_place(recorder, file, error);
	if (result)
		return result;
	result = recorder_finish(recorder, run_live(call, live, command_status, error), error);
	return !result && file && doubtful ? outfile_commit(file, error) : result;
}

int record(const struct call *call, int *command_status, struct error *error)
{
	const char *path = call->given[OPTION_OUTPUT] ?: DEFAULT_RECORDING;
	CLEANUP(outfile_close_cleanup) struct outfile *file = NULL;
	CLEANUP(recorder_release) struct recorder recorder = { 0 };
	int result =
		strcmp(path, "-") != 0 ? outfile_open(&file, path, OUTFILE_RECORDING, error) : 0;
	const char *name = file ? path : "stdout";

	if (result)
		return result;
	recorder_start(&recorder, file ? outfile_fd(file) : STDOUT_FILENO, name);
	result = record_into(call, &recorder, file, command_status, error);
	say_warnings(&recorder.source, 0);
	if (!result)
		say_outcome(&recorder, name);
	return result;
}
