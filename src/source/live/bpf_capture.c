// SPDX-License-Identifier: GPL-2.0-or-later
// The capture that hears every CPU, through BPF.
#include <errno.h>
#include <malloc.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text_file.h"
#include "config.h"
#include "source/live/accounting.h"
#include "source/live/calibrate.h"
#include "source/live/capture.h"
#include "source/live/drain.h"
#include "source/live/follow.h"
#include "source/live/stacks.h"

// Each has a fact of its own, and a recording needs room for the facts that come later.
#define COUNTED_CPU_LIMIT 2048

// We drain before a CPU that writes a record this often has filled its ring.
#define FASTEST_RECORD_NS 80
#define DRAIN_PERIOD_MIN (1 * NS_PER_MS)
#define DRAIN_PERIOD_MAX (50 * NS_PER_MS)
#define RECORD_PATIENCE NS_PER_S // for one that was begun to be finished
#define PAUSE_NS (20 * NS_PER_US)
// The programs with which libbpf tried the kernel are freed a while later, with IPIs to all CPUs.
#define SETTLE_NS (200 * NS_PER_MS)
// Tidying takes a system call for each cgroup, and after a loss one for each thread.
#define TIDY_PERIOD_MIN (2 * NS_PER_S)
#define TIDY_SPACING 1000 // times what it took
#define TIDY_PERIOD_MAX (20 * NS_PER_S)

struct bpf_capture {
	struct capture base;
	struct source *source;
	const struct cpuset *isolated;
	struct probe probe;
	struct drain drain;
	struct translator translator;
	struct following following;
	struct stacks *stacks; // or NULL
	const struct live_options *options;
	bool window_is_open;
	uint64_t skipped;
	struct cpuset online;
	uint64_t next_tidy;
};

// A macro, so that even an unoptimised build without libdw drops the calls that it guards.
#define has_stacks(capture) (HAVE_LIBDW && (capture)->stacks)

static void take_record(void *context, unsigned cpu, const struct record *record)
{
	struct bpf_capture *capture = context;
	unsigned type = COMMIT_TYPE(record->commit);

	translate_record(&capture->translator, cpu, record);
	if (type == RECORD_MARK) {
		struct event *event = source_add(capture->source, EVENT_MARKER, record->time);

		event->cpu = cpu;
		event->current = record->current;
		event->marker.kind = MARKER_ENTER;
		event->marker.name = capture->following.mark_names.items[record->mark];
	} else if (has_stacks(capture) &&
		   (type >= RECORD_STACK_PAGE || type == RECORD_STACKS_DROPPED)) {
		stacks_translate(capture->stacks, record);
	}
}

static struct cpuset online_cpus(const struct bpf_capture *capture)
{
	struct cpuset online;
	struct error ignored;

	return read_cpu_list("/sys/devices/system/cpu/online", &online, &ignored) ? capture->online
										  : online;
}

// In this order, no time is delivered that a CPU spent offline without our knowing.
static void collect(struct bpf_capture *capture)
{
	uint64_t now = monotonic_ns();
	struct cpuset online = online_cpus(capture);

	drain_collect(&capture->drain, now);
	for (unsigned cpu = 0; cpu < capture->probe.rings.count; cpu++) {
		if (cpuset_has(&online, cpu) == cpuset_has(&capture->online, cpu))
			continue;
		if (!cpuset_has(&online, cpu))
			drain_mark_offline(&capture->drain, cpu);
		else if (has_stacks(capture))
			stacks_add_cpu(capture->stacks, cpu, capture->isolated);
	}
	capture->online = online;
}

static void drain(struct capture *base, uint64_t limit)
{
	struct bpf_capture *capture = (struct bpf_capture *)base;

	collect(capture);
	if (has_stacks(capture))
		stacks_prepare(capture->stacks);
	if (capture->options->stacks || capture->options->marks.count)
		drain_deliver(&capture->drain, limit, take_record, capture);
	else
		drain_deliver(&capture->drain, limit, translate_record, &capture->translator);
	base->watermark = capture->drain.watermark;
}

static void drain_and_tidy(struct capture *base, uint64_t limit)
{
	struct bpf_capture *capture = (struct bpf_capture *)base;

	drain(base, limit);
	if (!capture->next_tidy)
		capture->next_tidy = base->watermark + TIDY_PERIOD_MIN;
	if (base->watermark < capture->next_tidy)
		return;

	uint64_t before = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	translator_tidy(&capture->translator, base->watermark);
	if (has_stacks(capture))
		stacks_tidy(capture->stacks);
	drain_trim(&capture->drain);
	malloc_trim(0);

	uint64_t rest = (clock_ns(CLOCK_THREAD_CPUTIME_ID) - before) * TIDY_SPACING;

	capture->next_tidy = base->watermark + MIN(MAX(rest, TIDY_PERIOD_MIN), TIDY_PERIOD_MAX);
}

static void preload(void *context, pid_t pid)
{
	struct bpf_capture *capture = context;

	if (has_stacks(capture))
		stacks_preload(capture->stacks, pid);
}

// Blocks that cross the window's start get their stacks when they end, and those at its end now.
static int snapshot_stacks(struct bpf_capture *capture, bool is_late, struct error *error)
{
	const struct live_options *options = capture->options;

	if (!capture->window_is_open && options->pid && (options->stacks || options->marks.count))
		following_add_family(&capture->translator.threads, options->pid, preload, capture);
	if (!capture->window_is_open || !has_stacks(capture))
		return 0;

	int status = stacks_send_blocked(capture->stacks, capture->base.watermark, error);

	if (is_late)
		stacks_send_late(capture->stacks);
	return status;
}

static void drain_to(struct capture *base, uint64_t time)
{
	for (drain(base, time); base->watermark < time; drain(base, time)) {
		if (monotonic_ns() > time + RECORD_PATIENCE)
			drain_give_up(&((struct bpf_capture *)base)->drain, time);
		else if (monotonic_ns() > time + PAUSE_NS)
			sleep_ns(PAUSE_NS);
	}
}

static int snapshot(struct capture *base, uint64_t limit, struct error *error)
{
	struct bpf_capture *capture = (struct bpf_capture *)base;
	int status = capture->window_is_open ? 0 : probe_name_current(&capture->probe, error);
	uint64_t begun = monotonic_ns();
	AUTO_CLOSE int fd = status ?: probe_open_snapshot(&capture->probe, error);
	VECTOR(uint8_t) bytes = { 0 };
	size_t size = 0;
	ssize_t got;

	if (fd < 0)
		return fd;
	do {
		vector_grow(&bytes, size + 32768);
		got = read(fd, bytes.items + size, bytes.count - size);
		size += MAX(got, 0);
		drain_collect(&capture->drain, monotonic_ns());
	} while (got > 0 || (got < 0 && (errno == EAGAIN || errno == EINTR)));

	AUTO_FREE uint8_t *threads = bytes.items;
	uint64_t ended = monotonic_ns();

	if (got < 0)
		return fail_errno(error, "cannot list the threads");
	drain_to(base, MIN(ended, limit));
	translate_snapshot(&capture->translator, threads, size,
			   &(struct snapshot_times){ begun, base->watermark, ended > limit });
	return snapshot_stacks(capture, ended > limit, error);
}

static void take_stock(struct capture *base, bool opening)
{
	struct bpf_capture *capture = (struct bpf_capture *)base;
	const struct cpuset *isolated = capture->isolated;
	uint64_t skipped = probe_count_skipped(&capture->probe);

	if (opening)
		translator_open_window(&capture->translator);
	else if (skipped > capture->skipped)
		source_add(capture->source, EVENT_LOST, base->watermark)->lost.count =
			MIN(skipped - capture->skipped, UINT32_MAX);
	capture->skipped = skipped;
	capture->window_is_open = true;
	if (has_stacks(capture))
		base->helper_cpu_time = stacks_helper_cpu_time(capture->stacks);
	source_set_number(capture->source, FACT_OVERFLOWED, capture->translator.dropped);
	for (unsigned cpu = cpuset_next(isolated, 0), counted = 0;
	     cpu < capture->probe.rings.count && counted < COUNTED_CPU_LIMIT;
	     cpu = cpuset_next(isolated, cpu + 1), counted++) {
		AUTO_FREE char *key = xasprintf(FACT_HOOK_RUNS, cpu);

		source_set_number(capture->source, key, capture->translator.cpus[cpu].records);
	}
}

static void send_open_blocks(struct capture *base)
{
	struct bpf_capture *capture = (struct bpf_capture *)base;
	struct error error;

	// A failure leaves them without stacks, which their views say.
	if (has_stacks(capture))
		stacks_send_blocked(capture->stacks, base->watermark, &error);
}

static bool has_process(const struct capture *base, pid_t pid)
{
	return threads_have_process(&((const struct bpf_capture *)base)->translator.threads, pid);
}

static void detach(struct capture *base)
{
	struct bpf_capture *capture = (struct bpf_capture *)base;

	if (has_stacks(capture))
		stacks_detach(capture->stacks);
	following_detach(&capture->following);
	probe_detach(&capture->probe);
}

static void close_capture(struct capture *base)
{
	struct bpf_capture *capture = (struct bpf_capture *)base;

	if (has_stacks(capture))
		stacks_close(capture->stacks);
	following_close(&capture->following);
	translator_release(&capture->translator);
	drain_release(&capture->drain);
	probe_close(&capture->probe);
	free(capture);
}

DEFINE_CLEANUP(struct capture *, close_capture)

static void describe(const struct bpf_capture *capture, const struct cgroups *cgroups)
{
	struct source *source = capture->source;

	source->knows = KNOWS_WAKEUPS | KNOWS_HARDIRQS | KNOWS_SOFTIRQS | KNOWS_IOWAIT |
			KNOWS_MIGRATIONS | KNOWS_FORKS | KNOWS_AFFINITY | KNOWS_SWITCH_COUNTERS |
			(cgroups->mount ? KNOWS_CGROUPS : 0) | capture->probe.knows;
	source_set_text(source, FACT_STATE_ENCODING, "the kernel's own state word, read with BPF");
	source_set_number(source, "buffer_bytes_per_cpu", SLOT_SIZE << capture->probe.rings.shift);
	accounting_describe(source, &capture->probe.features);
}

// Where CPUs are isolated, their users want to know what each run of a hook costs them.
static int attach_and_calibrate(struct bpf_capture *capture, struct error *error)
{
	uint64_t before = calibrate_hook_time();
	int status = probe_attach(&capture->probe, error);
	uint64_t after = status ? 0 : calibrate_hook_time();

	if (before && after > before)
		source_set_number(capture->source, FACT_HOOK_COST, after - before);
	return status;
}

static int follow(struct bpf_capture *capture, const struct capture_context *context,
		  struct error *error)
{
	int status = 0;

	// First, as it starts a process, and from the next step on our children are followed.
	if (context->options->stacks) {
		drain_add(&capture->drain, &capture->probe.stack_rings);
		status = HAVE_LIBDW ? stacks_open(&capture->stacks, &capture->translator,
						  &capture->drain, context,
						  capture->base.drain_period, error)
				    : -ENOTSUP;
	}
	return status
		       ?: following_open(&capture->following, context->options, &capture->probe,
					 context->source, error);
}

int bpf_capture_open(struct capture **opened, const struct capture_context *context,
		     struct error *error)
{
	static const struct capture_ops ops = { snapshot,   drain_and_tidy,   drain_to,
						take_stock, send_open_blocks, has_process,
						detach,     close_capture };
	struct bpf_capture *capture = xcalloc(1, sizeof(*capture));
	CLEANUP(close_capture_cleanup) struct capture *base = &capture->base;
	bool any_isolated = cpuset_count(context->isolated);
	int status = probe_load(&capture->probe, context->options, any_isolated, error);

	capture->source = context->source;
	capture->options = context->options;
	capture->isolated = context->isolated;
	capture->online = online_cpus(capture);
	if (!status)
		status = any_isolated ? attach_and_calibrate(capture, error)
				      : probe_attach(&capture->probe, error);
	if (status)
		return status;
	base->ops = &ops;
	base->drain_period = (uint64_t)FASTEST_RECORD_NS << capture->probe.rings.shift;
	base->drain_period = MAX(MIN(base->drain_period, DRAIN_PERIOD_MAX), DRAIN_PERIOD_MIN);
	drain_add(&capture->drain, &capture->probe.rings);
	drain_add(&capture->drain, &capture->probe.nmi_rings);
	cgroups_scan(context->cgroups, &context->source->strings);
	translator_init(&capture->translator, &capture->probe, context->cgroups, context->source);
	capture->drain.foresee = translator_foresee;
	capture->drain.foresee_context = &capture->translator;
	describe(capture, context->cgroups);
	if ((status = follow(capture, context, error)))
		return status;
	for (uint64_t left = any_isolated ? SETTLE_NS : 0; left;
	     left -= MIN(left, base->drain_period)) {
		sleep_ns(base->drain_period);
		drain_collect(&capture->drain, monotonic_ns());
	}
	*opened = TAKE(base);
	return 0;
}
