// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/perf/attributes.h"

#include <stdlib.h>

#define WORD sizeof(uint64_t)

// Each of these takes one word, in this order.
#define BEFORE_TID (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP)
#define BEFORE_TIME (BEFORE_TID | PERF_SAMPLE_TID)
#define BEFORE_ID (BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define BEFORE_CPU (BEFORE_ID | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)
#define FIXED_FIELDS (BEFORE_CPU | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)
#define TRAILER_FIELDS (FIXED_FIELDS & ~(PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD))
#define HAS_ID (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)

#define READ_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
#define READ_PER_VALUE (PERF_FORMAT_ID | PERF_FORMAT_LOST)

// Places among perf_event_attr's bit fields.
enum attr_flag {
	FLAG_FREQ = 10,
	FLAG_SAMPLE_ID_ALL = 18,
	FLAG_USE_CLOCKID = 25,
	FLAG_CONTEXT_SWITCH = 26,
	FLAG_WRITE_BACKWARD = 27,
};

static size_t size_of_fields(uint64_t fields)
{
	return WORD * __builtin_popcountll(fields);
}

// A big-endian machine hands out bit fields from the top of the word.
static bool has_flag(uint64_t flags, enum attr_flag flag, bool swap)
{
	return flags >> (swap != HOST_IS_BIG_ENDIAN ? 63 - flag : flag) & 1;
}

static size_t end_of_id(uint64_t fields)
{
	if (fields & PERF_SAMPLE_IDENTIFIER)
		return WORD;
	return fields & PERF_SAMPLE_ID ? size_of_fields(fields & BEFORE_ID) + WORD : 0;
}

bool attributes_add(struct attributes *attributes, struct cursor attr, struct cursor ids)
{
	struct cursor clock = cursor_from(attr, offsetof(struct perf_event_attr, clockid));
	struct cursor registers =
		cursor_from(attr, offsetof(struct perf_event_attr, sample_regs_user));
	struct attribute added = { .user_registers = cursor_64(&registers),
				   .type = cursor_32(&attr) };

	cursor_32(&attr); // its size
	added.config = cursor_64(&attr);
	added.period = cursor_64(&attr);
	added.sample_type = cursor_64(&attr);
	added.read_format = cursor_64(&attr);

	uint64_t flags = cursor_64(&attr);

	if (attr.overrun || ids.overrun)
		return false;
	added.by_frequency = has_flag(flags, FLAG_FREQ, attr.swap);
	added.has_trailers = has_flag(flags, FLAG_SAMPLE_ID_ALL, attr.swap);
	added.has_switch_records = has_flag(flags, FLAG_CONTEXT_SWITCH, attr.swap);
	added.is_overwritten = has_flag(flags, FLAG_WRITE_BACKWARD, attr.swap);
	added.clock =
		has_flag(flags, FLAG_USE_CLOCKID, attr.swap) ? (int32_t)cursor_32(&clock) : -1;
	added.tid_at = size_of_fields(added.sample_type & BEFORE_TID);
	added.time_at = size_of_fields(added.sample_type & BEFORE_TIME);
	added.cpu_at = size_of_fields(added.sample_type & BEFORE_CPU);
	added.fixed_size = size_of_fields(added.sample_type & FIXED_FIELDS);
	added.has_lists = added.sample_type & (PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN);
	if (!attributes->all.count)
		attributes->id_end = end_of_id(added.sample_type);
	*vector_add(&attributes->all) = added;
	memset(attributes->recent_ids, 0, sizeof(attributes->recent_ids));
	while (ids.left >= WORD)
		attributes_add_id(attributes, cursor_64(&ids), attributes->all.count - 1);
	return true;
}

struct event_id *attributes_find_id(const struct attributes *attributes, uint64_t id)
{
	struct event_id *found;

	HASH_FIND(hh, attributes->ids, &id, sizeof(id), found);
	return found;
}

void attributes_add_id(struct attributes *attributes, uint64_t id, uint64_t attribute)
{
	if (attribute >= attributes->all.count || attributes_find_id(attributes, id))
		return;

	struct event_id *added = xcalloc(1, sizeof(*added));

	*added = (struct event_id){ .id = id, .attribute = attribute, .cpu = -1 };
	HASH_ADD(hh, attributes->ids, id, sizeof(id), added);
}

void attributes_set_cpu(struct attributes *attributes, uint64_t id, uint64_t cpu)
{
	struct event_id *found = attributes_find_id(attributes, id);

	if (!found || cpu >= CPU_LIMIT)
		return;
	found->cpu = cpu;
	attributes->recent_ids[id % RECENT_IDS].attribute = NULL;
}

void attributes_release(struct attributes *attributes)
{
	struct event_id *id = attributes->ids, *next;

	HASH_CLEAR(hh, attributes->ids);
	for (; id; id = next) {
		next = id->hh.next;
		free(id);
	}
	free(attributes->all.items);
}

// What perf made up itself has the id 0.
bool attributes_look_up(struct attributes *attributes, uint64_t id, struct recent_id *recent)
{
	const struct event_id *found = id ? attributes_find_id(attributes, id) : NULL;

	if (!attributes->all.count || (!found && id && attributes->all.count > 1))
		return false;
	*recent = (struct recent_id){ id, attributes->all.items + (found ? found->attribute : 0),
				      found ? found->cpu : -1 };
	return true;
}

// What follows the counts: the call chain, if there is one.
static struct cursor skip_counts(const struct attribute *attribute, const struct cursor *body)
{
	struct cursor rest = cursor_from(*body, attribute->fixed_size);
	uint64_t format = attribute->read_format;

	if (attribute->sample_type & PERF_SAMPLE_READ) {
		uint64_t count = format & PERF_FORMAT_GROUP ? cursor_64(&rest) : 1;

		cursor_take(&rest, size_of_fields(format & READ_TIMES));
		cursor_take_array(&rest, count, WORD + size_of_fields(format & READ_PER_VALUE));
	}
	return rest;
}

void sample_parse_stack(const struct attribute *attribute, struct cursor body,
			struct sample_stack *stack)
{
	uint64_t fields = attribute->sample_type;
	struct cursor address = cursor_from(body, size_of_fields(fields & PERF_SAMPLE_IDENTIFIER));
	struct cursor period = cursor_from(body, attribute->fixed_size - WORD);
	struct cursor rest = skip_counts(attribute, &body);

	*stack = (struct sample_stack){
		.address = fields & PERF_SAMPLE_IP ? cursor_64(&address) : 0,
		.period = fields & PERF_SAMPLE_PERIOD ? cursor_64(&period) : 0,
	};
	if (fields & PERF_SAMPLE_CALLCHAIN)
		stack->chain = cursor_take_array(&rest, cursor_64(&rest), WORD);
	if (fields & PERF_SAMPLE_RAW)
		cursor_take(&rest, cursor_32(&rest));
	if (fields & PERF_SAMPLE_BRANCH_STACK || !(fields & PERF_SAMPLE_REGS_USER) ||
	    !(fields & PERF_SAMPLE_STACK_USER) || cursor_64(&rest) != PERF_SAMPLE_REGS_ABI_64)
		return;
	stack->registers = cursor_take(&rest, size_of_fields(attribute->user_registers));

	struct cursor room = cursor_take(&rest, cursor_64(&rest));

	stack->memory = cursor_take(&room, cursor_64(&rest));
}

size_t sample_skip_lists(const struct attribute *attribute, struct cursor body)
{
	struct cursor rest = skip_counts(attribute, &body);

	if (attribute->sample_type & PERF_SAMPLE_CALLCHAIN)
		cursor_take_array(&rest, cursor_64(&rest), WORD);
	return body.left - rest.left;
}

static struct cursor last_bytes(struct cursor body, size_t size)
{
	return cursor_from(body, size <= body.left ? body.left - size : UINT64_MAX);
}

bool trailer_parse(struct attributes *attributes, struct cursor body, struct sample *sample)
{
	if (!attributes->all.count)
		return false;

	const struct attribute *first = attributes->all.items;
	uint64_t after_id =
		first->sample_type & PERF_SAMPLE_IDENTIFIER
			? 0
			: first->sample_type & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
	struct cursor id = last_bytes(body, WORD + size_of_fields(after_id));
	bool has_id = first->has_trailers && (first->sample_type & HAS_ID);

	if (!sample_identify(attributes, has_id ? cursor_64(&id) : 0, sample))
		return false;

	uint64_t fields = first->has_trailers ? sample->attribute->sample_type & TRAILER_FIELDS : 0;
	struct cursor trailer = last_bytes(body, size_of_fields(fields));

	if (fields & PERF_SAMPLE_TID) {
		sample->pid = (int32_t)cursor_32(&trailer);
		sample->tid = (int32_t)cursor_32(&trailer);
	}
	if (fields & PERF_SAMPLE_TIME)
		sample->time = cursor_64(&trailer);
	cursor_take(&trailer, size_of_fields(fields & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	if ((fields & PERF_SAMPLE_CPU) && sample->time)
		sample->cpu = (int32_t)cursor_32(&trailer);
	return !trailer.overrun;
}
