// SPDX-License-Identifier: GPL-2.0-or-later
// One recording from start to end: the window, and the drains and samples within it.
#include "source/live/live.h"

#include <argz.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/utsname.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/privilege.h"
#include "source/live/advice.h"
#include "source/live/audit.h"
#include "source/live/capture.h"
#include "source/live/command.h"
#include "source/live/counters.h"
#include "source/live/punctual.h"
#include "source/live/target.h"

#define DESCRIPTORS 2000 // hooks, and the programs whose stacks we unwind
#define DESCRIPTORS_PER_CPU 8
#define SAMPLE_PERIOD NS_PER_S
// A sample that is no later than this stands for the time when it was due: /proc/stat counts in
// hundredths of a second.
#define SAMPLE_TOLERANCE (5 * NS_PER_MS)
#define OVERRUN_PART 20
#define EXIT_PATIENCE (100 * NS_PER_MS) // for an exited process to leave its CPU
#define PAUSE_NS (20 * NS_PER_US)
#define DRAIN_NICE (-20)

struct live {
	struct live_options options;
	struct source *source;
	struct isolation isolation;
	struct cgroups cgroups;
	struct capture *capture;
	struct counters counters;
	struct target target;
	struct signals signals;
	struct persona persona;
	struct command command;

	uint64_t start, deadline, next_sample;
};

static void describe_target(const struct live *live)
{
	struct source *source = live->source;

	if (live->options.command) {
		AUTO_FREE char *line = NULL;
		size_t length;

		if (argz_create(live->options.command, &line, &length))
			out_of_memory();
		argz_stringify(line, length, ' ');
		source_set_text(source, FACT_TARGET, "%s", line);
	} else if (live->options.pid) {
		source_set_text(source, FACT_TARGET, "pid %d", live->options.pid);
	} else if (live->target.cgroup) {
		source_set_text(source, FACT_TARGET, "cgroup %s",
				intern_text(&source->strings, live->target.cgroup));
	} else {
		source_set_text(source, FACT_TARGET, "all threads");
	}
}

static void describe_source(const struct live *live)
{
	struct source *source = live->source;
	struct utsname system;

	uname(&system);
	source->knows |= KNOWS_WINDOW;
	source_set_text(source, FACT_FORMAT, "live");
	source_set_text(source, FACT_KERNEL, "%s", system.release);
	source_set_text(source, FACT_ARCHITECTURE, "%s", system.machine);
	source_set_text(source, FACT_CLOCK, "monotonic");
	describe_target(live);
}

static int open_capture(struct live *live, struct error *error)
{
	const struct live_options *options = &live->options;
	const struct capture_context context = { options, live->source, &live->cgroups,
						 &live->isolation.cpus };

	// Nor is it for a privileged program to search PATH and parse the user's files.
	if (options->marks.count && geteuid())
		return fail(error, EPERM,
			    "--mark needs root: CAP_PERFMON is not enough for a uprobe.\n"
			    "Run the same command with sudo in front.");

	int status = bpf_capture_open(&live->capture, &context, error);

	if (status == -EACCES && options->stacks && geteuid())
		return advise_on_stacks(error);
	if (status != -EPERM || (!options->command && !options->pid))
		return status;
	if (options->stacks)
		return advise_on_refusal(error, REFUSED_STACKS);
	if (options->needs_bpf)
		return advise_on_refusal(error, REFUSED_VIEW);
	return unprivileged_capture_open(&live->capture, &context, error);
}

// All that may need a capability.
static int open_privileged(struct live *live, struct error *error)
{
	int status = privilege_raise(error) ?: open_capture(live, error);

	if (!status)
		counters_open(&live->counters, &live->isolation.cpus, live->source);
	return privilege_drop(error) ?: status;
}

DEFINE_CLEANUP(struct live *, live_close)

// Once we have a second thread, each growth of the table waits for RCU, which a real-time loop can
// stall for ever.
static void grow_descriptor_table(void)
{
	long wanted = DESCRIPTORS + DESCRIPTORS_PER_CPU * sysconf(_SC_NPROCESSORS_CONF);
	int fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, (int)MIN(wanted, sysconf(_SC_OPEN_MAX) - 1));

	close_cleanup(&fd);
}

int live_open(struct live **opened, const struct live_options *options, struct source *source,
	      struct error *error)
{
	CLEANUP(live_close_cleanup) struct live *live = xcalloc(1, sizeof(*live));
	int status;

	*live = (struct live){
		.options = *options,
		.source = source,
		.target = { .pid = TID_UNKNOWN, .watch.fd = -1 },
		.signals.fd = -1,
		.command = { .status = -1, .pidfd = -1 },
	};
	grow_descriptor_table();
	isolation_respect(&live->isolation, source);
	if (options->pid && (status = target_open_process(&live->target, options->pid, error)))
		return status;
	if ((status = open_privileged(live, error)))
		return status;
	if (options->user && (status = persona_find(&live->persona, options->user, error)))
		return status;
	if (options->cgroup &&
	    (status = target_open_cgroup(&live->target, &live->cgroups, options->cgroup, error)))
		return status;
	describe_source(live);
	audit_setup(source, options, &live->isolation.cpus);
	*opened = TAKE(live);
	return 0;
}

// The first time after `time` that ends an interval, or without intervals a second.
static uint64_t sample_due_after(const struct live *live, uint64_t time)
{
	uint64_t period = MIN(live->options.interval ?: SAMPLE_PERIOD, TIME_LIMIT);

	return MIN(time + period - (time - live->start) % period, live->deadline);
}

static void open_window(struct live *live)
{
	struct source *source = live->source;
	uint64_t start = live->start;

	live->capture->ops->drain_to(live->capture, start);
	if (live->target.pid != TID_UNKNOWN || live->target.cgroup) {
		struct event *event = source_add(source, EVENT_TARGET, start);

		event->target.pid = live->target.pid;
		event->target.cgroup = live->target.cgroup;
	}
	source_add(source, EVENT_WINDOW_OPEN, start);
	live->capture->ops->take_stock(live->capture, true);
	hardware_open_window(&live->counters.hardware, start);
	live->deadline = start + MIN(live->options.duration ?: TIME_LIMIT, TIME_LIMIT - start);
	live->next_sample = sample_due_after(live, start);
}

// Reads the counters, and returns the time that they stand for.
static uint64_t read_counters(struct live *live)
{
	counters_read(&live->counters, SAMPLE_IN_WINDOW);

	uint64_t now = monotonic_ns();

	return now >= live->next_sample && now - live->next_sample <= SAMPLE_TOLERANCE
		       ? live->next_sample
		       : now;
}

static void sample(struct live *live)
{
	uint64_t time = read_counters(live);

	// The last sample is for close_window() to take.
	if (time < live->deadline) {
		live->capture->ops->drain_to(live->capture, time);
		counters_send(&live->counters, time);
		live->capture->ops->take_stock(live->capture, false);
	}
	live->next_sample = sample_due_after(live, time);
}

void live_take_stock(struct live *live, bool as_at_end)
{
	sample(live);
	if (as_at_end)
		live->capture->ops->send_open_blocks(live->capture);
	source_add(live->source, EVENT_WATERMARK, live->capture->watermark);
	source_flush(live->source);
}

// Waits for up to `timeout`, or for ever if it is NULL. True if it is time to stop.
static bool await_end(struct live *live, const struct timespec *timeout)
{
	struct pollfd watched[] = { { .fd = live->signals.fd, .events = POLLIN },
				    live->target.watch };

	if (punctual_poll(watched, ARRAY_SIZE(watched), timeout) <= 0)
		return false;
	if (watched[0].revents) {
		if (!live->options.command)
			return true;
		command_pass_signal(&live->command, &live->signals);
	}
	return watched[1].revents && target_has_ended(&live->target);
}

// True if the target ended, or a signal ended the recording.
static bool record(struct live *live)
{
	struct capture *capture = live->capture;

	for (uint64_t drained = monotonic_ns(); !source_tidy(live->source);) {
		if (live->options.attend && !live->options.attend(live->options.context))
			break;

		uint64_t now = monotonic_ns();
		uint64_t next = MIN(drained + capture->drain_period, live->next_sample);
		struct timespec timeout = timespec_of(next - MIN(now, next));

		if (await_end(live, &timeout))
			return true;
		drained = monotonic_ns();
		if (drained >= live->deadline)
			break;
		if (drained >= live->next_sample)
			sample(live);
		capture->ops->drain(capture, live->next_sample);
		source_add(live->source, EVENT_WATERMARK, capture->watermark);
	}
	return false;
}

// A process's parent is told of its exit before it has left its CPU.
static void await_last_switch(struct live *live)
{
	struct capture *capture = live->capture;
	uint64_t limit = MIN(monotonic_ns() + EXIT_PATIENCE, live->deadline);

	for (uint64_t now; (now = monotonic_ns()) < limit; sleep_ns(PAUSE_NS)) {
		capture->ops->drain_to(capture, now);
		if (!capture->ops->has_process(capture, live->target.pid))
			return;
	}
}

// On a crowded machine we wake late. A window a little longer is better than one without counters.
static uint64_t latest_end(const struct live *live)
{
	uint64_t duration = live->options.duration;

	if (live->options.interval || duration < SAMPLE_PERIOD)
		return live->deadline;
	return MIN(live->deadline + duration / OVERRUN_PART, TIME_LIMIT);
}

static int close_window(struct live *live, struct error *error)
{
	struct capture *capture = live->capture;
	bool timed_out = monotonic_ns() >= live->deadline;
	int status = timed_out ? 0 : capture->ops->snapshot(capture, live->deadline, error);

	live->next_sample = live->deadline;

	uint64_t sampled = read_counters(live);
	uint64_t end = sampled <= latest_end(live) ? sampled : live->deadline;

	counters_read(&live->counters, SAMPLE_AFTER_WINDOW);
	if (timed_out)
		status = capture->ops->snapshot(capture, end, error);
	capture->ops->drain_to(capture, end);
	// Counters that we read too late are for a longer time than the window.
	if (sampled == end)
		counters_send(&live->counters, end);
	capture->ops->take_stock(capture, false);
	source_add(live->source, EVENT_WINDOW_CLOSE, end);
	source_flush(live->source);
	return status;
}

// For a command that outlasts the window.
static int await_command(struct live *live, struct error *error)
{
	// Detaching interrupts every CPU.
	if (!cpuset_count(&live->isolation.cpus))
		live->capture->ops->detach(live->capture);
	while (!await_end(live, NULL))
		continue;
	return command_reap(&live->command, live->source, error);
}

static int run_window(struct live *live, struct error *error)
{
	uint64_t cpu_time = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	int old_nice = getpriority(PRIO_PROCESS, 0), status = 0;

	// So that a crowded CPU does not starve the drain. The command has our old priority.
	setpriority(PRIO_PROCESS, 0, DRAIN_NICE);
	open_window(live);

	bool ended = record(live);

	if (ended && live->target.pid != TID_UNKNOWN && poll(&live->target.watch, 1, 0) > 0)
		await_last_switch(live);
	// Only now, for until then the capture can read a zombie's totals.
	if (ended && live->options.command)
		status = command_reap(&live->command, live->source, error);
	if (!status)
		status = close_window(live, error);
	source_set_number(live->source, FACT_RECORDER_CPU,
			  clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_time +
				  live->capture->helper_cpu_time);
	setpriority(PRIO_PROCESS, 0, old_nice);
	if (ended || !live->options.command)
		return status;
	return await_command(live, error) ?: status;
}

int live_run(struct live *live, struct error *error)
{
	bool holds_quit = live->options.command || live->options.ends_on_quit;
	int status;

	if ((status = signals_hold(&live->signals, holds_quit, error)) ||
	    (status = live->capture->ops->snapshot(live->capture, UINT64_MAX, error)) ||
	    (status = source_flush(live->source)))
		return status;
	counters_read(&live->counters, SAMPLE_BEFORE_WINDOW);
	live->start = monotonic_ns();
	if (live->options.command) {
		if ((status = command_start(&live->command, live->options.command, &live->signals,
					    &live->isolation, &live->persona, error)))
			return status;
		live->target.pid = live->command.pid;
		live->target.watch = (struct pollfd){ .fd = live->command.pidfd, .events = POLLIN };
	}
	return run_window(live, error) ?: live->source->status;
}

int live_command_status(const struct live *live)
{
	return live->command.status;
}

void live_close(struct live *live)
{
	if (!live)
		return;
	stopwatch_release(&live->command.stopwatch);
	signals_release(&live->signals);
	close_cleanup(&live->target.watch.fd);
	counters_close(&live->counters);
	if (live->capture)
		live->capture->ops->close(live->capture);
	cgroups_release(&live->cgroups);
	persona_release(&live->persona);
	free(live);
}
