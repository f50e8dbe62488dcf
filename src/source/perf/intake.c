// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/perf/intake.h"

#include <stdlib.h>

// A record gets its time before it gets its place in the buffer, and a virtual CPU may stall in
// between for longer than a round.
#define ROUND_SLACK (20 * NS_PER_MS)

#define MISC_DROPPED_BY_FILTER BIT(15)

static int need_plan(struct intake *intake, struct error *error)
{
	if (likely(intake->has_plan))
		return 0;
	intake->has_plan = true;
	return plan_make(intake->plan, intake->header, intake->importer, intake->input, error);
}

// Records come a CPU at a time, and this way the processor need not wait for each one's number.
static inline struct cpu_intake *cpu_of(struct intake *intake, uint32_t cpu)
{
	if (unlikely(cpu != intake->last_cpu_id || !intake->last_cpu)) {
		vector_grow(&intake->cpus, cpu + 1);
		intake->last_cpu_id = cpu;
		intake->last_cpu = &intake->cpus.items[cpu];
	}
	return intake->last_cpu;
}

ALWAYS_INLINE void add_item(struct intake *intake, enum item_kind kind, const struct sample *sample,
			    const void *payload, size_t size)
{
	struct item *item = perf_queue_add(intake->queue, sample->time, payload, size);

	item->kind = kind;
	item->cpu = sample->cpu;
	item->pid = sample->pid;
	item->tid = sample->tid;
}

static bool has_cpu(const struct sample *sample)
{
	return (uint32_t)sample->cpu < CPU_LIMIT;
}

ALWAYS_INLINE bool add_event(struct intake *intake, enum item_kind kind,
			     const struct sample *sample, const void *payload, size_t size)
{
	if (unlikely(!has_cpu(sample) || sample->time > TIME_LIMIT))
		return false;

	struct cpu_intake *cpu = cpu_of(intake, sample->cpu);

	cpu->has_events |= kind <= ITEM_PREEMPTION && kind != ITEM_SAMPLE;
	cpu->last_time = MAX(cpu->last_time, sample->time);
	intake->round_end = MAX(intake->round_end, sample->time);
	intake->is_mid_round = true;
	add_item(intake, kind, sample, payload, size);
	return true;
}

// It goes right after the CPU's last record so far, where the gap begins.
static void add_loss(struct intake *intake, int32_t cpu, uint64_t count)
{
	struct sample gap = { .cpu = cpu, .time = intake->round_end };

	if (has_cpu(&gap))
		gap.time = cpu_of(intake, cpu)->last_time;
	else
		gap.cpu = -1;
	add_item(intake, ITEM_LOST, &gap, &count, sizeof(count));
}

static void note_malformed(struct intake *intake)
{
	intake->malformed++;
	add_loss(intake, -1, 1);
}

ALWAYS_INLINE bool take_sample(struct intake *intake, const struct cursor *body)
{
	struct sample sample;

	if (unlikely(!sample_parse(&intake->header->attributes, body, &sample)))
		return false;
	switch (sample.attribute->use) {
	case USE_ALL:
		return add_event(intake, ITEM_TRACEPOINT, &sample, sample.raw,
				 MIN(sample.raw_size, ITEM_PAYLOAD_LIMIT));
	case USE_COMMON:
		add_event(intake, ITEM_UNUSED_TRACEPOINT, &sample, sample.raw,
			  MIN(sample.raw_size, intake->plan->common_size));
		return true;
	case USE_HEADER:
		add_event(intake, ITEM_SAMPLE, &sample, "", 0);
		return true;
	default:
		return true;
	}
}

static struct thread_ids read_ids(struct cursor *body)
{
	struct thread_ids ids = { .pid = (int32_t)cursor_32(body) };

	ids.tid = (int32_t)cursor_32(body);
	return ids;
}

static bool take_switch(struct intake *intake, const struct perf_record *record,
			const struct sample *sample)
{
	struct cursor body = record->body;
	struct thread_ids other = read_ids(&body);
	enum item_kind kind = ITEM_SWITCH_IN;

	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT)
		kind = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? ITEM_PREEMPTION
									  : ITEM_SWITCH_OUT;
	return add_event(intake, kind, sample, &other,
			 record->type == PERF_RECORD_SWITCH_CPU_WIDE ? sizeof(other) : 0);
}

static void take_name(struct intake *intake, struct cursor body, const struct sample *sample)
{
	struct thread_hint named = { .ids = read_ids(&body) };
	const char *name = cursor_string(&body);

	memcpy(named.name, name, strnlen(name, NAME_SIZE));
	if (!add_event(intake, ITEM_NAME, sample, &named, sizeof(named)))
		add_item(intake, ITEM_NAME, sample, &named, sizeof(named));
}

static void take_life(struct intake *intake, const struct perf_record *record,
		      const struct sample *sample)
{
	enum item_kind kind = record->type == PERF_RECORD_FORK ? ITEM_FORK : ITEM_EXIT;
	struct cursor body = record->body;
	struct thread_ids pids = read_ids(&body), tids = read_ids(&body);
	// The record has both pids first, and then both tids.
	struct thread_ids ids[] = { { pids.pid, tids.pid }, { pids.tid, tids.tid } };

	if (!add_event(intake, kind, sample, ids, sizeof(ids)))
		add_item(intake, kind, sample, ids, sizeof(ids));
}

static void take_loss(struct intake *intake, const struct perf_record *record,
		      const struct sample *sample)
{
	struct cursor body = record->body;

	if (record->type == PERF_RECORD_LOST) {
		const struct event_id *id =
			attributes_find_id(&intake->header->attributes, cursor_64(&body));
		int32_t cpu = sample->cpu < 0 && id ? id->cpu : sample->cpu;
		uint64_t count = cursor_64(&body);

		add_loss(intake, cpu, count);
		if ((uint32_t)cpu < CPU_LIMIT)
			cpu_of(intake, cpu)->lost += count;
	} else if (record->misc & MISC_DROPPED_BY_FILTER) {
		return;
	} else if (!sample->time && has_cpu(sample)) {
		cpu_of(intake, sample->cpu)->lost_in_total += cursor_64(&body);
	} else if (sample->time && sample->attribute->use == USE_ALL) {
		add_loss(intake, sample->cpu, cursor_64(&body));
	}
}

static bool take_with_trailer(struct intake *intake, const struct perf_record *record)
{
	struct sample sample;

	if (!trailer_parse(&intake->header->attributes, record->body, &sample))
		return false;
	switch (record->type) {
	case PERF_RECORD_COMM:
		take_name(intake, record->body, &sample);
		return true;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		take_life(intake, record, &sample);
		return true;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		take_loss(intake, record, &sample);
		return true;
	default:
		return !intake->plan->takes_switch_records || take_switch(intake, record, &sample);
	}
}

// In a round perf empties each buffer once, so nothing after it is older than the round before.
static int finish_round(struct intake *intake, struct error *error)
{
	intake->has_rounds = true;
	intake->is_mid_round = false;
	if (intake->header->is_folder || !intake->round_end)
		return 0;
	intake->whole_until = intake->last_round_end;
	intake->last_round_end = intake->round_end;
	intake->round_end = 0;
	return perf_queue_release(
		intake->queue, intake->whole_until - MIN(intake->whole_until, ROUND_SLACK), error);
}

int intake_record(struct intake *intake, const struct perf_record *record, struct error *error)
{
	int result = 0;
	bool is_sound;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		result = need_plan(intake, error);
		is_sound = result || take_sample(intake, &record->body);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
	case PERF_RECORD_LOST:
		result = need_plan(intake, error);
		is_sound = result || take_with_trailer(intake, record);
		break;
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
	case PERF_RECORD_LOST_SAMPLES:
		is_sound = take_with_trailer(intake, record);
		break;
	case RECORD_FINISHED_ROUND:
		return finish_round(intake, error);
	default:
		is_sound = perf_header_read_record(intake->header, record);
		break;
	}
	if (unlikely(!is_sound))
		note_malformed(intake);
	return result;
}

void intake_samples(struct intake *intake, struct window *window)
{
	struct cursor rest = { window->at, window->end - window->at }, body;

	while (take_next_sample(&rest, &body))
		if (unlikely(!take_sample(intake, &body)))
			note_malformed(intake);
	window->at = rest.at;
}

int intake_finish(struct intake *intake, bool is_cut, struct error *error)
{
	int result = need_plan(intake, error);

	for (unsigned id = 0; id < CPU_LIMIT && !result; id++) {
		struct cpu_intake cpu =
			id < intake->cpus.count ? intake->cpus.items[id] : (struct cpu_intake){ 0 };
		struct sample end = { .cpu = id, .time = MAX(cpu.last_time, intake->whole_until) };

		// The kernel tells of a loss only once the buffer takes a record again.
		if (cpu.lost_in_total > cpu.lost)
			add_loss(intake, id, cpu.lost_in_total - cpu.lost);
		if (is_cut && (cpu.has_events || cpuset_has(&intake->plan->cpus, id)))
			add_item(intake, ITEM_CPU_CUT, &end, "", 0);
	}
	return result ?: perf_queue_release(intake->queue, UINT64_MAX, error);
}

void intake_release(struct intake *intake)
{
	free(intake->cpus.items);
}
