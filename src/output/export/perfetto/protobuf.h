// SPDX-License-Identifier: GPL-2.0-or-later
// Writes protocol buffers' wire format, a field at a time.
#pragma once

#include "output/line.h"

#define FIELD_HEAD_LIMIT 16 // a tag and a number

// These three return where they stopped. There must be room.
static inline char *write_varint(char *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	return at;
}

static inline char *write_number(char *at, unsigned field, int64_t value)
{
	return write_varint(write_varint(at, field << 3), value);
}

static inline char *write_length(char *at, unsigned field, size_t length)
{
	return write_varint(write_varint(at, field << 3 | 2), length);
}

static inline void line_end_at(struct line *line, const char *end)
{
	line->length = end - line->bytes;
}

ALWAYS_INLINE void put_number(struct line *out, unsigned field, int64_t value)
{
	line_end_at(out, write_number(line_reserve(out, FIELD_HEAD_LIMIT), field, value));
}

ALWAYS_INLINE void put_bytes(struct line *out, unsigned field, const char *bytes, size_t length)
{
	char *at = line_reserve(out, FIELD_HEAD_LIMIT + length);

	line_end_at(out, mempcpy(write_length(at, field, length), bytes, length));
}

static inline void put_text(struct line *out, unsigned field, const char *text)
{
	put_bytes(out, field, text, strlen(text));
}

// Leaves the message empty, for the next one.
static inline void put_message(struct line *out, unsigned field, struct line *message)
{
	put_bytes(out, field, message->bytes ?: "", message->length);
	message->length = 0;
}
