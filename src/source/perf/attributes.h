// SPDX-License-Identifier: GPL-2.0-or-later
// The events that perf opened, and how to find one's way in their records.
#pragma once

#include "base/hash.h"
#include "base/vector.h"
#include "source/perf/records.h"

// What to take from an event's samples.
enum sample_use {
	USE_NOTHING,
	USE_HEADER, // who ran on the CPU
	USE_COMMON, // the same, from a tracepoint's common fields
	USE_ALL,
};

struct attribute {
	uint32_t type;
	uint64_t config, period, sample_type, read_format;
	uint64_t user_registers;
	int32_t clock; // a clockid_t, or -1 for perf's own
	bool by_frequency, has_trailers, has_switch_records, is_overwritten;

	// Offsets in a sample's body, which hold if `sample_type` has the field.
	uint8_t tid_at, time_at, cpu_at, fixed_size;
	bool has_lists; // counts or a call chain stand between those and the raw record
	enum sample_use use;
};

// One event on one CPU or thread.
struct event_id {
	uint64_t id;
	uint32_t attribute;
	int32_t cpu; // or -1
	UT_hash_handle hh;
};

// The kernel counts ids up, so few share a slot.
#define RECENT_IDS 4096

struct recent_id {
	uint64_t id;
	const struct attribute *attribute; // NULL for an empty slot
	int32_t cpu;
};

// A zeroed set is empty.
struct attributes {
	VECTOR(struct attribute) all;
	struct event_id *ids;
	size_t id_end; // in a sample's body, the same for all events; 0 if they have no ids
	struct recent_id recent_ids[RECENT_IDS];
};

// A perf_event_attr of any size, and the ids that its records carry.
bool attributes_add(struct attributes *attributes, struct cursor attr, struct cursor ids);
void attributes_add_id(struct attributes *attributes, uint64_t id, uint64_t attribute);
struct event_id *attributes_find_id(const struct attributes *attributes, uint64_t id);
void attributes_set_cpu(struct attributes *attributes, uint64_t id, uint64_t cpu);
void attributes_release(struct attributes *attributes);

// What a sample says about itself, and most other records in a trailer. -1 where it does not say.
struct sample {
	const struct attribute *attribute;
	uint64_t time; // or 0
	int32_t cpu, pid, tid;
	uint32_t raw_size; // these two only for a sample whose use needs them
	const uint8_t *raw;
};

bool attributes_look_up(struct attributes *attributes, uint64_t id, struct recent_id *recent);

static inline bool sample_identify(struct attributes *attributes, uint64_t id,
				   struct sample *sample)
{
	struct recent_id *recent = &attributes->recent_ids[id % RECENT_IDS];

	if (unlikely(recent->id != id || !recent->attribute) &&
	    !attributes_look_up(attributes, id, recent))
		return false;
	sample->attribute = recent->attribute;
	sample->cpu = recent->cpu;
	sample->pid = sample->tid = -1;
	sample->time = 0;
	return true;
}

// The offset of the raw record's size, or one past the end.
size_t sample_skip_lists(const struct attribute *attribute, struct cursor body);

// This and the next are false if the record is too short or belongs to no event.
ALWAYS_INLINE bool sample_parse(struct attributes *attributes, const struct cursor *body,
				struct sample *sample)
{
	const uint8_t *bytes = body->at;
	const size_t size = body->left;
	const bool swap = body->swap;
	uint64_t id = 0;

	if (likely(attributes->id_end && attributes->id_end <= size))
		id = load_64(bytes + attributes->id_end - sizeof(id), swap);
	if (unlikely(!sample_identify(attributes, id, sample) ||
		     size < sample->attribute->fixed_size))
		return false;

	const struct attribute *attribute = sample->attribute;
	uint64_t fields = attribute->sample_type;

	if (likely(fields & PERF_SAMPLE_TID)) {
		sample->pid = (int32_t)load_32(bytes + attribute->tid_at, swap);
		sample->tid = (int32_t)load_32(bytes + attribute->tid_at + sizeof(int32_t), swap);
	}
	if (likely(fields & PERF_SAMPLE_TIME))
		sample->time = load_64(bytes + attribute->time_at, swap);
	if (likely(fields & PERF_SAMPLE_CPU))
		sample->cpu = (int32_t)load_32(bytes + attribute->cpu_at, swap);
	if (attribute->use < USE_COMMON)
		return true;

	size_t raw_at =
		sizeof(uint32_t) +
		(unlikely(attribute->has_lists)
			 ? sample_skip_lists(attribute, (struct cursor){ bytes, size, swap })
			 : attribute->fixed_size);

	if (unlikely(raw_at > size))
		return false;
	sample->raw_size = load_32(bytes + raw_at - sizeof(uint32_t), swap);
	sample->raw = bytes + raw_at;
	return sample->raw_size <= size - raw_at;
}

bool trailer_parse(struct attributes *attributes, struct cursor body, struct sample *sample);

// The parts that a sample lacks are 0 or empty.
struct sample_stack {
	uint64_t address, period;
	struct cursor chain;
	struct cursor registers, memory; // of a 64-bit thread, in user space
};

void sample_parse_stack(const struct attribute *attribute, struct cursor body,
			struct sample_stack *stack);
