// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/stacks.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/hash.h"
#include "source/live/frames.h"
#include "source/live/mappings.h"
#include "source/live/samplers.h"

#include "capture.skel.h"

// The quantum rises until blocks and their wakers give no more stacks than this in a second.
#define STACK_RATE 12000
#define QUANTUM_MIN (200 * NS_PER_US)
#define QUANTUM_MAX NS_PER_S

// The half of a block's stack that waits for the other.
struct half_stack {
	UT_hash_handle hh;
	int32_t tid;
	char *user, *kernel;
};

struct stacks {
	struct source *source;
	const struct probe *probe;
	const struct threads *threads;
	struct mappings mappings;
	struct frames frames;
	struct half_stack *halves;
	struct samplers samplers;
	bool has_command, has_begun, warned_of_cpu;
	uint64_t dropped;
	// The stacks drawn since then, each times its quantum: so it tells the quantum that fits,
	// even if we are behind with them.
	uint64_t demand, demand_since;
	uint32_t announced_quantum;
	uint64_t window_end;

	// Reading a large program's symbols takes longer than a ring takes to fill.
	struct drain *drain;
	uint64_t drain_period;
	pthread_t stand_in;
	pthread_mutex_t busy; // held by the main thread, except while it names user frames
	bool has_stand_in, stopping;
};

static void *stand_in(void *context)
{
	struct stacks *stacks = context;

	while (!__atomic_load_n(&stacks->stopping, __ATOMIC_RELAXED)) {
		sleep_ns(stacks->drain_period);
		if (!pthread_mutex_trylock(&stacks->busy)) {
			drain_collect(stacks->drain, monotonic_ns());
			mappings_collect(&stacks->mappings);
			pthread_mutex_unlock(&stacks->busy);
		}
	}
	return NULL;
}

static void start_stand_in(struct stacks *stacks)
{
	sigset_t all, old;

	pthread_mutex_init(&stacks->busy, NULL);
	pthread_mutex_lock(&stacks->busy);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	stacks->has_stand_in = !pthread_create(&stacks->stand_in, NULL, stand_in, stacks);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
}

void stacks_add_cpu(struct stacks *stacks, unsigned cpu, const struct cpuset *isolated)
{
	struct error error;
	int status = mappings_add_cpu(&stacks->mappings, cpu, &error);

	if (!status && !cpuset_has(isolated, cpu))
		status = samplers_add(&stacks->samplers, cpu, &error);
	if (!status || stacks->warned_of_cpu)
		return;
	stacks->warned_of_cpu = true;
	source_warn(stacks->source,
		    "CPU %u came online, and stacks from then on may be missing or misnamed (%s).",
		    cpu, error.text);
}

int stacks_open(struct stacks **opened, struct translator *translator, struct drain *drain,
		const struct capture_context *context, uint64_t drain_period, struct error *error)
{
	struct stacks *stacks = *opened = xcalloc(1, sizeof(*stacks));
	struct symbols_options following = {
		translator->threads.probe->skeleton->rodata->follow_everyone
	};

	*stacks = (struct stacks){
		.source = translator->source,
		.probe = translator->threads.probe,
		.threads = &translator->threads,
		.frames = { .calls = &translator->calls, .symbols = symbols_create(&following) },
		.samplers.probe = translator->threads.probe,
		.has_command = context->options->command,
		.drain = drain,
		.drain_period = drain_period,
	};
	stacks->probe->skeleton->bss->stack_quantum = QUANTUM_MIN;
	stacks->source->knows |= KNOWS_STACKS | KNOWS_SAMPLES;
	return mappings_open(&stacks->mappings, stacks->probe->rings.count, error)
		       ?: samplers_start(&stacks->samplers, context->isolated, error);
}

// Not in stacks_open(), which runs with a user's capabilities: a thread would keep them.
static void begin(struct stacks *stacks)
{
	stacks->has_begun = true;
	if (stacks->has_command)
		symbols_preload(stacks->frames.symbols, getpid()); // the command's, until its exec
	start_stand_in(stacks);
}

void stacks_preload(struct stacks *stacks, pid_t pid)
{
	symbols_preload(stacks->frames.symbols, pid);
}

static void announce_quantum(struct stacks *stacks, uint32_t quantum)
{
	if (quantum != stacks->announced_quantum && stacks->drain->watermark) {
		source_add(stacks->source, EVENT_LOTTERY, stacks->drain->watermark)
			->lottery.quantum = quantum;
		stacks->announced_quantum = quantum;
	}
}

void stacks_prepare(struct stacks *stacks)
{
	uint64_t watermark = stacks->drain->watermark, elapsed = watermark - stacks->demand_since;
	__u32 *quantum = &stacks->probe->skeleton->bss->stack_quantum, old = *quantum;

	if (!stacks->has_begun)
		begin(stacks);
	mappings_collect(&stacks->mappings);
	mappings_apply(&stacks->mappings, stacks->frames.symbols, watermark);
	announce_quantum(stacks, MAX(stacks->announced_quantum, old));
	if (elapsed < stacks->drain_period)
		return;

	double fitting = (double)stacks->demand * NS_PER_S / (double)elapsed / STACK_RATE;

	// It falls slowly, since load comes in bursts.
	*quantum = (__u32)MIN(MAX(MAX(fitting, old * 0.75), QUANTUM_MIN), QUANTUM_MAX);
	// The records that we deliver next were drawn with either.
	announce_quantum(stacks, MAX(old, *quantum));
	stacks->demand_since = watermark;
	stacks->demand = 0;
}

static char *name_user_frames(struct stacks *stacks, const struct stack *stack, uint64_t time)
{
	if (!stack->pid)
		return NULL;
	mappings_apply(&stacks->mappings, stacks->frames.symbols, time);
	pthread_mutex_unlock(&stacks->busy);

	char *frames = frames_of_user(&stacks->frames, stack);

	pthread_mutex_lock(&stacks->busy);
	return frames;
}

static void send_stack(struct stacks *stacks, uint64_t time, const struct stack *stack,
		       enum stack_kind kind, const char *user, const char *kernel)
{
	if (!user && !kernel)
		return;

	AUTO_FREE char *frames =
		xasprintf("%s%s%s", user ?: "", user && kernel ? ";" : "", kernel ?: "");
	uint32_t id = intern_passing(&stacks->source->strings, frames, strlen(frames));
	struct event *event = source_add(stacks->source, EVENT_STACK, time);

	event->stack.tid = stack->tid;
	event->stack.kind = kind;
	event->stack.frames = id;
	event->stack.quantum = stack->quantum;
}

static void keep_half(struct stacks *stacks, int32_t tid, char *user, char *kernel)
{
	struct half_stack *half = xcalloc(1, sizeof(*half));

	*half = (struct half_stack){ .tid = tid, .user = user, .kernel = kernel };
	HASH_ADD_INT(stacks->halves, tid, half);
}

static void take_half(struct stacks *stacks, int32_t tid, char **user, char **kernel)
{
	struct half_stack *half;

	HASH_FIND_INT(stacks->halves, &tid, half);
	if (!half)
		return;
	HASH_DEL(stacks->halves, half);
	*user = half->user;
	*kernel = half->kernel;
	free(half);
}

static void drop_halves(struct stacks *stacks)
{
	for (struct half_stack *half = stacks->halves; half; half = half->hh.next) {
		free(half->user);
		free(half->kernel);
	}
	HASH_FREE_ALL(stacks->halves);
}

void stacks_tidy(struct stacks *stacks)
{
	struct half_stack *half, *next;

	HASH_ITER (hh, stacks->halves, half, next) {
		AUTO_FREE char *user = NULL, *kernel = NULL;

		if (!threads_have(stacks->threads, half->tid))
			take_half(stacks, half->tid, &user, &kernel);
	}
	symbols_tidy(stacks->frames.symbols);
}

static void translate_stack(struct stacks *stacks, uint64_t time, const struct stack *stack)
{
	bool in_interrupt;
	AUTO_FREE char *kernel = frames_of_kernel(&stacks->frames, stack, &in_interrupt);
	AUTO_FREE char *user = in_interrupt ? NULL : name_user_frames(stacks, stack, time);
	AUTO_FREE char *earlier_user = NULL, *earlier_kernel = NULL;
	size_t bytes = frames_drop_pages_of(&stacks->frames, stack);

	if (stack->role != ROLE_SAMPLE)
		stacks->demand += (bytes / BYTES_PER_STACK + (stack->role != ROLE_AFTER_BLOCK)) *
				  stack->quantum;
	// A block that goes on will need its half when it ends.
	if (stack->role != ROLE_WAKER && stack->role != ROLE_SAMPLE &&
	    stack->role != ROLE_STILL_BLOCKED)
		take_half(stacks, stack->tid, &earlier_user, &earlier_kernel);
	switch (stack->role) {
	case ROLE_BEFORE_BLOCK:
		keep_half(stacks, stack->tid, TAKE(user), NULL);
		break;
	case ROLE_SLEEPER:
		send_stack(stacks, time, stack, STACK_BLOCK,
			   stack->has_earlier_half ? earlier_user : NULL, kernel);
		if (stack->has_later_half)
			keep_half(stacks, stack->tid, NULL, TAKE(kernel));
		break;
	case ROLE_AFTER_BLOCK:
		if (user && earlier_kernel)
			send_stack(stacks, time, stack, STACK_BLOCK, user, earlier_kernel);
		break;
	default:
		send_stack(stacks, time, stack,
			   stack->role == ROLE_WAKER    ? STACK_WAKER
			   : stack->role == ROLE_SAMPLE ? STACK_RUNNING
							: STACK_BLOCK,
			   user, kernel);
	}
}

void stacks_translate(struct stacks *stacks, const struct record *record)
{
	if (COMMIT_TYPE(record->commit) == RECORD_STACK_PAGE) {
		frames_keep_page(&stacks->frames, record->body);
	} else if (COMMIT_TYPE(record->commit) == RECORD_STACK) {
		translate_stack(stacks, record->time, record->body);
	} else {
		frames_drop_pages(&stacks->frames);
		drop_halves(stacks); // they could meet the other half of another block
		stacks->dropped += record->amount;
		source_set_number(stacks->source, FACT_STACKS_DROPPED, stacks->dropped);
	}
}

int stacks_send_blocked(struct stacks *stacks, uint64_t time, struct error *error)
{
	int fd = bpf_iter_create(bpf_link__fd(stacks->probe->skeleton->links.list_blocked));
	AUTO_FCLOSE FILE *list = fd < 0 ? NULL : fdopen(fd, "r");
	struct stack stack;

	if (!list)
		return fail_errno(error, "cannot list the blocked threads");
	// Unbuffered, so that each thread's memory is read right after its registers.
	setvbuf(list, NULL, _IONBF, 0);
	while (fread(&stack, sizeof(stack), 1, list) == 1) {
		if (!threads_have_switched(stacks->threads, stack.tid, stack.switches)) {
			frames_fetch_pages(&stacks->frames, &stack);
			translate_stack(stacks, time, &stack);
		}
	}
	return 0;
}

static void take_late_record(void *context, UNUSED unsigned cpu, const struct record *record)
{
	struct stacks *stacks = context;
	unsigned type = COMMIT_TYPE(record->commit);
	const struct stack *stack = record->body;

	if (type == RECORD_STACK_PAGE || type == RECORD_STACKS_DROPPED)
		stacks_translate(stacks, record);
	if (type != RECORD_STACK)
		return;

	struct half_stack *half;

	HASH_FIND_INT(stacks->halves, &stack->tid, half);
	if (stack->role == ROLE_SLEEPER
		    ? !threads_have_switched(stacks->threads, stack->tid, stack->switches)
		    : stack->role == ROLE_AFTER_BLOCK && half && half->kernel) {
		mappings_apply(&stacks->mappings, stacks->frames.symbols, record->time);
		translate_stack(stacks, stacks->window_end, stack);
	} else {
		frames_drop_pages_of(&stacks->frames, stack);
	}
}

void stacks_send_late(struct stacks *stacks)
{
	stacks->window_end = stacks->drain->watermark;
	drain_collect(stacks->drain, monotonic_ns());
	mappings_collect(&stacks->mappings);
	drain_deliver(stacks->drain, TIME_LIMIT, take_late_record, stacks);
	stacks->drain->watermark = stacks->window_end;
}

uint64_t stacks_helper_cpu_time(const struct stacks *stacks)
{
	return symbols_cpu_time(stacks->frames.symbols);
}

void stacks_detach(struct stacks *stacks)
{
	samplers_stop(&stacks->samplers);
}

void stacks_close(struct stacks *stacks)
{
	if (stacks->has_stand_in) {
		__atomic_store_n(&stacks->stopping, true, __ATOMIC_RELAXED);
		pthread_join(stacks->stand_in, NULL);
	}
	stacks_detach(stacks);
	drop_halves(stacks);
	mappings_close(&stacks->mappings);
	symbols_destroy(stacks->frames.symbols);
	frames_release(&stacks->frames);
	free(stacks);
}
