// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/translate.h"

#include <stdlib.h>

#include "base/hash.h"

// The bits of task_struct.__state, which have stood since 4.14.
#define RAW_INTERRUPTIBLE 0x1
#define RAW_UNINTERRUPTIBLE 0x2
#define RAW_STOPPED 0x4
#define RAW_TRACED 0x8
#define RAW_PARKED 0x40
#define RAW_DEAD 0x80
#define RAW_WAKING 0x200
#define RAW_NOLOAD 0x400
#define RAW_RTLOCK_WAIT 0x1000
#define RAW_FROZEN 0x8000

// NOLINTNEXTLINE(misc-redundant-expression): that they are equal is the point
_Static_assert(RECORD_SYSCALL_NONE == SYSCALL_NONE && RECORD_SYSCALL_UNKNOWN == SYSCALL_UNKNOWN,
	       "system calls pass through");
_Static_assert((int)RECORD_DEVICE == HANDLER_DEVICE && (int)RECORD_VECTOR == HANDLER_VECTOR &&
		       (int)RECORD_IPI == HANDLER_IPI && (int)RECORD_SOFTIRQ == HANDLER_SOFTIRQ,
	       "kinds of handler pass through");
_Static_assert(sizeof(struct record) == SLOT_SIZE, "a record fills a slot");

struct known_handler {
	UT_hash_handle hh;
	uint64_t key;
	uint32_t name;
};

void translator_init(struct translator *translator, const struct probe *probe,
		     struct cgroups *cgroups, struct source *source)
{
#define AS_STRING(name) #name,
	static const char *const vectors[] = { RECORD_VECTORS(AS_STRING) };

	*translator = (struct translator){
		.source = source,
		.threads = { .source = source, .probe = probe, .cgroups = cgroups },
		.cgroups = cgroups,
		.calls = { .source = source, .probe = probe },
		.quotas = { .source = source, .probe = probe },
		.cpus = xcalloc(probe->rings.count, sizeof(*translator->cpus)),
		.nmi_name = intern_string(&source->strings, "NMI"),
	};
	threads_hold_strings(&translator->threads);
	for (unsigned cpu = 0; cpu < probe->rings.count; cpu++)
		translator->cpus[cpu].running = TID_UNKNOWN;
	for (size_t i = 0; i < VECTOR_COUNT; i++)
		translator->vector_names[i] = intern_string(&source->strings, vectors[i]);
	for (size_t i = 0; i < ARRAY_SIZE(translator->softirq_names); i++)
		translator->softirq_names[i] = source_softirq_name(source, i);
}

void translator_open_window(struct translator *translator)
{
	translator->threads.window_is_open = true;
	translator->dropped = 0;
	for (unsigned cpu = 0; cpu < translator->threads.probe->rings.count; cpu++)
		translator->cpus[cpu].records = 0;
}

void translator_release(struct translator *translator)
{
	free(translator->cpus);
	HASH_FREE_ALL(translator->handlers);
	threads_release(&translator->threads);
	calls_release(&translator->calls);
	quotas_release(&translator->quotas);
}

static inline enum task_state decode_state(struct record_state state)
{
	unsigned raw = state.raw, flags = state.syscall_and_flags;

	if (flags & STATE_PREEMPTED)
		return TASK_PREEMPTED;
	if (!raw || flags & STATE_RUNNABLE_AGAIN || raw & RAW_WAKING)
		return TASK_RUNNABLE;
	if (raw & RAW_INTERRUPTIBLE)
		return TASK_SLEEPING;
	if (raw & RAW_DEAD)
		return TASK_DEAD;
	if (raw & RAW_PARKED)
		return TASK_PARKED;
	if (raw & RAW_TRACED)
		return TASK_TRACED;
	if (raw & RAW_STOPPED)
		return TASK_STOPPED;
	if (raw & RAW_UNINTERRUPTIBLE && raw & RAW_NOLOAD)
		return TASK_IDLE;
	if (raw & (RAW_UNINTERRUPTIBLE | RAW_RTLOCK_WAIT | RAW_FROZEN))
		return flags & STATE_IOWAIT ? TASK_IOWAIT : TASK_UNINTERRUPTIBLE;
	return TASK_UNDECODED;
}

static int32_t decode_syscall(struct record_state state)
{
	return state.syscall_and_flags >> STATE_FLAG_BITS;
}

static inline struct event *send(struct translator *translator, enum event_type type, unsigned cpu,
				 const struct record *record)
{
	struct event *event = source_next(translator->source);

	*event = (struct event){
		.time = record->time,
		.type = type,
		.cpu = cpu,
		.current = record->current,
	};
	return event;
}

static void send_loss(struct translator *translator, unsigned cpu, uint64_t time, uint64_t count)
{
	struct event *event = source_add(translator->source, EVENT_LOST, time);

	event->cpu = cpu;
	event->lost.count = MIN(count, UINT32_MAX);
	translator->cpus[cpu].running = TID_UNKNOWN;
	threads_doubt(&translator->threads);
}

void translator_tidy(struct translator *translator, uint64_t time)
{
	threads_bury_vanished(&translator->threads, time);
	quotas_tidy(&translator->quotas, &translator->threads, time);
	cgroups_tidy(translator->cgroups, time);
	calls_tidy(&translator->calls);
}

// A kernel may withhold a switch. The next record shows that sooner than the next switch would.
static void check_current(struct translator *translator, unsigned cpu, const struct record *record)
{
	int32_t expected = translator->cpus[cpu].running;

	if (likely(record->current == expected))
		return;
	if (expected != TID_UNKNOWN &&
	    !threads_may_swap(&translator->threads, expected, record->current))
		send_loss(translator, cpu, record->time, 1);
	translator->cpus[cpu].running = record->current;
}

static void send_switch(struct translator *translator, unsigned cpu, const struct record *record)
{
	struct record_state raw = record->sched_switch.state;
	enum task_state state = decode_state(raw);
	enum switch_count count = COUNT_BY_STATE;

	if (record->current != TID_IDLE)
		count = threads_count_switch(&translator->threads, record,
					     raw.raw && state != TASK_PREEMPTED);
	if (unlikely(raw.syscall_and_flags & STATE_THROTTLED) &&
	    translator->source->knows & KNOWS_THROTTLING)
		state = TASK_THROTTLED;
	// The last switch is the one sure sign of an exit, and needs no hook of its own.
	if (unlikely(state == TASK_DEAD)) {
		threads_end(&translator->threads, record->current);
		send(translator, EVENT_EXIT, cpu, record)->tid = record->current;
	}

	struct event *event = send(translator, EVENT_SWITCH, cpu, record);

	event->sched_switch.next = translator->cpus[cpu].running = record->sched_switch.next;
	event->sched_switch.state = state;
	event->sched_switch.count = count;
	event->sched_switch.syscall = decode_syscall(raw);
}

static void send_thread(struct translator *translator, enum event_type type, unsigned cpu,
			const struct record *record)
{
	struct event *event = send(translator, type, cpu, record);

	event->context = record->thread.in_hardirq ? CONTEXT_HARDIRQ : CONTEXT_UNKNOWN;
	event->wake.tid = record->thread.tid;
	event->wake.cpu = record->thread.cpu;
}

static void send_fork(struct translator *translator, unsigned cpu, const struct record *record)
{
	struct event *event = send(translator, EVENT_FORK, cpu, record);

	event->fork.tid = record->thread.tid;
	event->fork.parent = record->current;
	event->fork.cpu = record->thread.cpu;
	threads_fork(&translator->threads, record->thread.tid);
}

static struct known_handler *find_handler(const struct translator *translator, uint64_t key)
{
	struct known_handler *known;

	HASH_FIND(hh, translator->handlers, &key, sizeof(key), known);
	return known;
}

static void learn_handler(struct translator *translator, const struct handler_name *name)
{
	struct known_handler *known = find_handler(translator, name->key);

	if (!known) {
		known = xcalloc(1, sizeof(*known));
		known->key = name->key;
		HASH_ADD(hh, translator->handlers, key, sizeof(known->key), known);
	}
	known->name = intern_bytes(&translator->source->strings, name->text, sizeof(name->text));
}

static uint32_t name_handler(const struct translator *translator, const struct record *record)
{
	uint32_t number = record->handler.number;

	if (record->handler.kind == RECORD_VECTOR)
		return translator->vector_names[record->handler.name];
	if (record->handler.kind == RECORD_SOFTIRQ)
		return number < ARRAY_SIZE(translator->softirq_names)
			       ? translator->softirq_names[number]
			       : STRING_NONE;

	const struct known_handler *known = find_handler(translator, record->handler.name);

	return known ? known->name : STRING_NONE;
}

static void send_handler(struct translator *translator, enum event_type type, unsigned cpu,
			 const struct record *record)
{
	struct event *event = send(translator, type, cpu, record);

	event->handler.kind = record->handler.kind;
	event->handler.number = record->handler.number;
	if (type == EVENT_HANDLER_ENTRY)
		event->handler.name = name_handler(translator, record);
}

void translator_foresee(void *context, const struct record *records, size_t count)
{
	threads_prefetch(&((struct translator *)context)->threads, records, count);
}

void translate_record(void *context, unsigned cpu, const struct record *record)
{
	struct translator *translator = context;
	enum record_type type = COMMIT_TYPE(record->commit);
	struct event *event;

	translator->cpus[cpu].records += type < RECORD_LAST_COUNTERS;
	if (type <= RECORD_CURRENT)
		check_current(translator, cpu, record);
	switch (type) {
	case RECORD_SWITCH:
		send_switch(translator, cpu, record);
		break;
	case RECORD_WAKING:
		send_thread(translator, EVENT_WAKING, cpu, record);
		break;
	case RECORD_MIGRATE:
		send_thread(translator, EVENT_MIGRATE, cpu, record);
		break;
	case RECORD_FORK:
		send_fork(translator, cpu, record);
		break;
	case RECORD_EXEC:
		// One that swaps tids has been sent already, when an identity first showed the
		// swap.
		if (record->exec.old_tid == record->current) {
			event = send(translator, EVENT_EXEC, cpu, record);
			event->exec.tid = event->exec.old_tid = record->current;
		}
		break;
	case RECORD_HANDLER_ENTRY:
		send_handler(translator, EVENT_HANDLER_ENTRY, cpu, record);
		break;
	case RECORD_HANDLER_EXIT:
		send_handler(translator, EVENT_HANDLER_EXIT, cpu, record);
		break;
	case RECORD_NMI:
		event = send(translator, EVENT_NMI, cpu, record);
		event->current = TID_UNKNOWN; // an NMI can come in the middle of a switch
		event->nmi.duration = MIN(record->amount, UINT32_MAX);
		event->nmi.name = translator->nmi_name;
		break;
	case RECORD_CALL:
	case RECORD_RETURN:
	case RECORD_REQUEST:
	case RECORD_TLB_FLUSH:
	case RECORD_TICK_STOP:
		calls_translate(&translator->calls, cpu, record);
		break;
	case RECORD_THROTTLE:
		quotas_translate(&translator->quotas, cpu, record);
		break;
	case RECORD_LAST_COUNTERS:
		threads_send_run_delay(&translator->threads, record->time,
				       record->last_counters.tid, record->last_counters.run_delay);
		break;
	case RECORD_CGROUP_MOVE:
		threads_move(&translator->threads, record);
		break;
	case RECORD_CURRENT:
		send(translator, EVENT_SEEN, cpu, record);
		break;
	case RECORD_OFFLINE:
		// A CPU falls silent on its way down, with the thread that takes it there still on
		// it.
		if (translator->cpus[cpu].running != TID_UNKNOWN)
			send_loss(translator, cpu, record->time, 1);
		break;
	case RECORD_OVERFLOW:
		translator->dropped += record->amount;
		translator->cgroups->may_lack_some = true;
		quotas_doubt(&translator->quotas);
		send_loss(translator, cpu, record->time, record->amount);
		break;
	case RECORD_IDENTITY:
		threads_describe(&translator->threads, record->time, cpu, record->body);
		break;
	case RECORD_HANDLER_NAME:
		learn_handler(translator, record->body);
		break;
	case RECORD_MARK:
	case RECORD_STACK_PAGE:
	case RECORD_STACK:
	case RECORD_STACKS_DROPPED:
		break; // not ours
	case RECORD_CGROUP:
		cgroups_add(translator->cgroups, record->body);
		break;
	}
}

void translate_snapshot(struct translator *translator, const uint8_t *bytes, size_t size,
			const struct snapshot_times *times)
{
	size_t step = sizeof(struct snapshot_state) + sizeof(struct identity) +
		      translator->threads.probe->mask_words * sizeof(uint64_t);

	for (size_t offset = 0; offset + step <= size; offset += step) {
		const struct snapshot_state *found = (const void *)(bytes + offset);
		const struct identity *identity = (const void *)(found + 1);
		enum task_state state = decode_state(found->state);

		if (translator->source->knows & KNOWS_THROTTLING) {
			if (!translator->threads.window_is_open)
				quotas_take_snapshot(&translator->quotas, times,
						     identity->quota_group, found);
			if (found->is_throttled)
				state = TASK_THROTTLED;
		}
		// Who is on a CPU, that CPU has said itself.
		if (state == TASK_DEAD ||
		    !threads_take_snapshot(&translator->threads, times, found, identity) ||
		    found->state.syscall_and_flags & STATE_ON_CPU)
			continue;

		struct event *event = source_add(translator->source, EVENT_PRESENT, times->now);

		event->present.tid = identity->tid;
		event->present.state = state;
		event->present.cpu = found->cpu;
		event->present.syscall = decode_syscall(found->state);
	}
}
