// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/recording/encoder.h"

#include <stdlib.h>

#include "source/recording/shape.h"

#define SLOT_BITS 17 // at most half of the slots are taken
#define STRING_BYTES_FULL (1 << 20)
#define CACHED_SHAPES 1024 // about as many as the processor's nearest cache holds
#define BATCH_EVENTS 128

// A shape as whole words, to hash and compare.
struct key {
	uint64_t head, low, high;
};

// Each step is taken for many events at once, so that their cache misses overlap.
struct batch {
	const struct event *events;
	size_t count, new_count;
	struct key keys[BATCH_EVENTS];
	uint32_t slots[BATCH_EVENTS]; // where the search for each key starts
	uint8_t with_new_shape[BATCH_EVENTS];
};

struct encoder {
	const struct intern *strings;
	struct intern_holder holder;
	struct payload payload;          // has a record for each string that the events name
	VECTOR(uint32_t) string_numbers; // by the source's id; 0 if it is not in this block
	VECTOR(uint32_t) string_ids;     // those that are

	uint8_t string_fields[SCHEMA_TYPE_LIMIT];

	size_t count, shape_count, far_count;
	bool is_cut_short; // the table has shapes past `shape_count`, so it can take no more
	uint64_t time;
	struct expected_threads expected;
	uint16_t slots[1 << SLOT_BITS];         // a hash table of shape numbers
	struct key keys[BLOCK_EVENT_LIMIT + 1]; // by shape number
	uint32_t codes[BLOCK_EVENT_LIMIT], cpus[BLOCK_EVENT_LIMIT], steps[BLOCK_EVENT_LIMIT];
	uint32_t far_low[BLOCK_EVENT_LIMIT], far_high[BLOCK_EVENT_LIMIT];

	struct shape_groups groups;
	uint32_t column[BLOCK_EVENT_LIMIT];
};

static inline struct key key_of(const struct event *event, int32_t current)
{
	const uint32_t *words = event->words;

	return (struct key){
		.head = event->type | event->context << 8 | (uint64_t)current << 32,
		.low = words[0] | (uint64_t)words[1] << 32,
		.high = words[2] | (uint64_t)words[3] << 32,
	};
}

static inline uint32_t key_type(const struct key *key)
{
	return key->head & 0xff;
}

static inline uint32_t key_column(const struct key *key, unsigned column)
{
	if (column == SHAPE_CONTEXT)
		return key->head >> 8 & 0xff;
	if (column == SHAPE_CURRENT)
		return key->head >> 32;

	unsigned word = column - SHAPE_FIELDS;

	return (word < 2 ? key->low : key->high) >> (word % 2 * 32);
}

static inline size_t first_slot(struct key key)
{
	uint64_t hash = key.head * 0x9e3779b97f4a7c15 + key.low * 0xc2b2ae3d27d4eb4f +
			key.high * 0xd6e8feb86659fd93;

	return hash >> (64 - SLOT_BITS);
}

static inline bool keys_differ(const struct key *a, const struct key *b)
{
	return (a->head ^ b->head) | (a->low ^ b->low) | (a->high ^ b->high);
}

static void add_string(struct encoder *encoder, uint32_t id)
{
	vector_grow(&encoder->string_numbers, id + 1);
	if (id == STRING_NONE || encoder->string_numbers.items[id])
		return;
	*vector_add(&encoder->string_ids) = id;
	encoder->string_numbers.items[id] = encoder->string_ids.count;
	payload_begin_record(&encoder->payload, RECORD_STRING);
	payload_put_text(&encoder->payload, intern_text(encoder->strings, id));
	payload_end_record(&encoder->payload);
}

// An event that a reader would refuse is refused here, while that can still be said.
static bool admit_shape(struct encoder *encoder, const struct event *event)
{
	if (!schema_knows(event->type) ||
	    !schema_accepts_shape(event, encoder->strings->by_id.count))
		return false;
	for (unsigned fields = encoder->string_fields[event->type]; fields; fields &= fields - 1)
		add_string(encoder, event->words[__builtin_ctz(fields)]);
	return true;
}

bool encoder_is_empty(const struct encoder *encoder)
{
	return !encoder->count;
}

bool encoder_is_full(const struct encoder *encoder)
{
	return encoder->count == BLOCK_EVENT_LIMIT || encoder->is_cut_short;
}

static inline uint32_t step_to(struct encoder *encoder, uint64_t from, uint64_t to)
{
	if (likely(to - from <= STEP_LIMIT))
		return to - from;
	encoder->far_low[encoder->far_count] = to;
	encoder->far_high[encoder->far_count++] = to >> 32;
	return STEP_FAR;
}

// Notes each event's time and CPU, and makes a key of the rest. The batch ends before a bad one.
ALWAYS_INLINE void split_events(struct encoder *encoder, struct batch *batch, bool among_many)
{
	uint32_t *cpus = encoder->cpus + encoder->count, *steps = encoder->steps + encoder->count;
	const struct event *events = batch->events;
	uint64_t time = encoder->time;
	size_t i, count = batch->count;

	for (i = 0; i < count; i++) {
		const struct event *event = &events[i];
		int32_t *expected = expected_thread(&encoder->expected, event->cpu);
		int32_t current = event->current;
		struct key key =
			key_of(event, choose(current == *expected, CURRENT_EXPECTED, current));

		if (unlikely(current == CURRENT_EXPECTED) ||
		    !schema_accepts_place(event->type, event->time, event->cpu))
			break;
		batch->keys[i] = key;
		batch->slots[i] = first_slot(key);
		if (among_many)
			__builtin_prefetch(&encoder->slots[batch->slots[i]]);
		cpus[i] = event->cpu;
		steps[i] = step_to(encoder, time, event->time);
		time = event->time;
		*expected = thread_after(event, current);
	}
	encoder->time = time;
	batch->count = i;
}

// Among many shapes it is a matter of chance whether one is new, so then no branch asks that.
ALWAYS_INLINE void find_shapes(struct encoder *encoder, struct batch *batch, bool among_many)
{
	uint32_t *codes = encoder->codes + encoder->count;
	size_t next_shape = encoder->shape_count + 1, new_count = 0, count = batch->count;

	for (size_t i = 0; among_many && i < count; i++)
		__builtin_prefetch(&encoder->keys[encoder->slots[batch->slots[i]]]);
	for (size_t i = 0; i < count; i++) {
		const struct key *key = &batch->keys[i];
		size_t at = batch->slots[i];
		uint32_t code;

		encoder->keys[SHAPE_NEW] = *key; // so that a free slot ends the search too
		while (unlikely(keys_differ(&encoder->keys[code = encoder->slots[at]], key)))
			at = (at + 1) % ARRAY_SIZE(encoder->slots);
		codes[i] = code;
		if (!among_many && likely(code != SHAPE_NEW))
			continue;
		encoder->keys[next_shape] = *key;
		encoder->slots[at] = choose(code == SHAPE_NEW, next_shape, code);
		batch->with_new_shape[new_count] = i;
		new_count += code == SHAPE_NEW;
		next_shape += code == SHAPE_NEW;
	}
	batch->new_count = new_count;
}

// Takes back the batch's events from `count` on.
static void cut_short(struct encoder *encoder, struct batch *batch, size_t count)
{
	while (batch->count > count)
		encoder->far_count -= encoder->steps[encoder->count + --batch->count] == STEP_FAR;
	encoder->is_cut_short = true;
}

static void admit_shapes(struct encoder *encoder, struct batch *batch)
{
	for (size_t i = 0; i < batch->new_count; i++) {
		size_t index = batch->with_new_shape[i];

		if (unlikely(!admit_shape(encoder, &batch->events[index]))) {
			cut_short(encoder, batch, index);
			return;
		}
		encoder->shape_count++;
		if (unlikely(encoder->payload.bytes.count >= STRING_BYTES_FULL)) {
			cut_short(encoder, batch, index + 1);
			return;
		}
	}
}

size_t encoder_add(struct encoder *encoder, const struct event *events, size_t count)
{
	struct batch batch;
	size_t taken = 0;

	count = MIN(count, BLOCK_EVENT_LIMIT - encoder->count);
	while (taken < count && !encoder->is_cut_short) {
		batch.events = events + taken;
		batch.count = MIN(count - taken, BATCH_EVENTS);
		if (encoder->shape_count > CACHED_SHAPES) {
			split_events(encoder, &batch, true);
			find_shapes(encoder, &batch, true);
		} else {
			split_events(encoder, &batch, false);
			find_shapes(encoder, &batch, false);
		}
		if (!batch.count)
			break;
		admit_shapes(encoder, &batch);
		encoder->count += batch.count;
		taken += batch.count;
	}
	return taken;
}

static void put_shapes_of_type(struct encoder *encoder, unsigned type)
{
	const uint16_t *members = encoder->groups.members + encoder->groups.start[type];
	size_t count = encoder->groups.start[type + 1] - encoder->groups.start[type];
	uint32_t *values = encoder->column;

	for (unsigned column = 0; count && column < SHAPE_FIELDS + schema_field_count(type);
	     column++) {
		for (size_t i = 0; i < count; i++)
			values[i] = key_column(&encoder->keys[members[i] + 1], column);
		if (schema_string_fields(type) << SHAPE_FIELDS & BIT(column))
			for (size_t i = 0; i < count; i++)
				values[i] = encoder->string_numbers.items[values[i]];
		payload_put_column(&encoder->payload, values, count);
	}
}

static void put_shapes(struct encoder *encoder)
{
	for (size_t i = 0; i < encoder->shape_count; i++)
		encoder->column[i] = key_type(&encoder->keys[i + 1]);
	payload_put_column(&encoder->payload, encoder->column, encoder->shape_count);
	shape_groups_fill(&encoder->groups, encoder->column, encoder->shape_count);
	for (unsigned type = 0; type < SCHEMA_TYPE_LIMIT; type++)
		put_shapes_of_type(encoder, type);
}

static void start_afresh(struct encoder *encoder)
{
	vector_each (id, &encoder->string_ids)
		encoder->string_numbers.items[*id] = 0;
	encoder->string_ids.count = 0;
	encoder->count = encoder->shape_count = encoder->far_count = 0;
	encoder->is_cut_short = false;
	encoder->time = 0;
	expected_threads_reset(&encoder->expected);
	memset(encoder->slots, 0, sizeof(encoder->slots));
}

struct payload *encoder_finish(struct encoder *encoder)
{
	struct payload *payload = &encoder->payload;

	payload_begin_record(payload, RECORD_EVENTS);
	payload_put_u32(payload, encoder->count);
	payload_put_u32(payload, encoder->shape_count);
	payload_put_u32(payload, encoder->far_count);
	put_shapes(encoder);
	payload_put_column(payload, encoder->far_low, encoder->far_count);
	payload_put_column(payload, encoder->far_high, encoder->far_count);
	payload_put_column(payload, encoder->codes, encoder->count);
	payload_put_column(payload, encoder->cpus, encoder->count);
	payload_put_column(payload, encoder->steps, encoder->count);
	payload_end_record(payload);
	start_afresh(encoder);
	return payload;
}

// Within a block an id must go on meaning the same.
static void keep_strings(void *context, struct intern *strings)
{
	const struct encoder *encoder = context;

	vector_each (id, &encoder->string_ids)
		intern_keep(strings, *id);
}

struct encoder *encoder_create(const struct intern *strings)
{
	struct encoder *encoder = xcalloc(1, sizeof(*encoder));

	encoder->strings = strings;
	for (unsigned type = 0; type < SCHEMA_TYPE_LIMIT; type++)
		encoder->string_fields[type] = schema_string_fields(type);
	encoder->holder = (struct intern_holder){ .keep = keep_strings, .context = encoder };
	intern_add_holder(strings, &encoder->holder);
	start_afresh(encoder);
	return encoder;
}

void encoder_destroy(struct encoder *encoder)
{
	intern_remove_holder(&encoder->holder);
	payload_release(&encoder->payload);
	free(encoder->string_numbers.items);
	free(encoder->string_ids.items);
	free(encoder);
}
