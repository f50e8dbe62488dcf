// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/raw/cursor.h"
#include "source/raw/formats.h"

static inline int64_t load_number(const struct place *place, const uint8_t *bytes, bool swap)
{
	bool is_signed = place->storage == STORED_SIGNED;

	bytes += place->offset;
	if (place->size == 8)
		return (int64_t)load_64(bytes, swap);
	if (place->size == 4)
		return is_signed ? (int64_t)(int32_t)load_32(bytes, swap) : load_32(bytes, swap);
	if (place->size == 2)
		return is_signed ? (int16_t)load_16(bytes, swap) : load_16(bytes, swap);
	return is_signed ? (int8_t)*bytes : *bytes;
}

unsigned raw_type(const struct raw_decoder *decoder, const uint8_t *bytes, size_t size)
{
	return size < decoder->common_size ? 0 : load_16(bytes + decoder->type_at, decoder->swap);
}

const struct tracepoint *raw_tracepoint(const struct raw_decoder *decoder, unsigned type)
{
	return type < RAW_TYPE_LIMIT && decoder->layouts[type] ? decoder->layouts[type]->tracepoint
							       : NULL;
}

size_t raw_common_size(const struct raw_decoder *decoder)
{
	return decoder->common_size;
}

static void decode_indirect(struct raw_decoder *decoder, const struct place *place,
			    const uint8_t *bytes, size_t size, struct record *record)
{
	if (place->storage == STORED_POINTER) {
		const char *text =
			raw_kernel_string(decoder, load_number(place, bytes, decoder->swap));

		if (*text)
			record_set_text(record, place->field, text, strlen(text));
		return;
	}

	uint32_t location = load_32(bytes + place->offset, decoder->swap);
	size_t offset = location & 0xffff, length = location >> 16;

	if (place->storage == STORED_REL_LOC)
		offset += place->offset + place->size;
	if (offset < size)
		record_set_text(record, place->field, (const char *)bytes + offset,
				MIN(length, size - offset));
}

static void decode_function(struct raw_decoder *decoder, uint64_t address, struct record *record)
{
	const char *name = raw_function_name(decoder, address);

	record_set_number(record, FIELD_FUNCTION, (int64_t)address);
	if (*name)
		record_set_text(record, FIELD_NAME, name, strlen(name));
}

__attribute__((noinline)) static bool decode_others(struct raw_decoder *decoder,
						    const struct raw_layout *layout,
						    const uint8_t *bytes, size_t size,
						    struct record *record)
{
	for (unsigned i = 0; i < layout->other_count; i++) {
		const struct place *place = &layout->others[i];

		if (unlikely(place->field == FIELD_FUNCTION))
			decode_function(decoder, load_number(place, bytes, decoder->swap), record);
		else if (place->storage < STORED_ARRAY)
			record_set_number(record, place->field,
					  load_number(place, bytes, decoder->swap));
		else
			decode_indirect(decoder, place, bytes, size, record);
	}
	return true;
}

// Without a loop whose length depends on the event, a processor can work on several at once.
ALWAYS_INLINE bool decode(struct raw_decoder *decoder, const uint8_t *bytes, size_t size,
			  struct record *record, bool swap)
{
	const struct raw_layout *layout = decoder->layouts[load_16(bytes + decoder->type_at, swap)];

	if (unlikely(!layout || size < layout->size))
		return false;
	record->tracepoint = layout->tracepoint;
	record->has = layout->has;
#pragma GCC unroll 16
	for (unsigned field = 0; field < ARRAY_SIZE(layout->int_at); field++)
		record->numbers[field] = (int32_t)load_32(bytes + layout->int_at[field], swap);
	if (layout->long_state_at)
		record->numbers[FIELD_STATE] =
			(int64_t)load_64(bytes + layout->long_state_at, swap);
#pragma GCC unroll 16
	for (unsigned i = 0; i < ARRAY_SIZE(layout->arrays); i++) {
		const struct place *place = &layout->arrays[i];

		// One without a size fills the rest of the record.
		record->texts[i] = (struct text){ (const char *)bytes + place->offset,
						  place->size ?: size - place->offset };
	}
	return !layout->other_count || decode_others(decoder, layout, bytes, size, record);
}

static inline bool decode_common(const struct raw_decoder *decoder, const uint8_t *bytes,
				 size_t size, struct record *record)
{
	if (unlikely(size < decoder->common_size))
		return false;
	record->tracepoint = NULL;
	record->has = 0;
	record->current = (int32_t)load_32(bytes + decoder->pid_at, decoder->swap);
	record->context = context_from_flags(bytes[decoder->flags_at]);
	return true;
}

bool raw_decode_common(const struct raw_decoder *decoder, const uint8_t *bytes, size_t size,
		       struct record *record)
{
	return decode_common(decoder, bytes, size, record);
}

bool raw_decode(struct raw_decoder *decoder, const uint8_t *bytes, size_t size,
		struct record *record)
{
	if (!decode_common(decoder, bytes, size, record))
		return false;
	return unlikely(decoder->swap) ? decode(decoder, bytes, size, record, true)
				       : decode(decoder, bytes, size, record, false);
}
