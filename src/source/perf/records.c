// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/perf/records.h"

#include <zstd.h>

#include "base/cleanup.h"
#include "source/perf/read_ahead.h"

#define READ_SIZE (128 * 1024)               // stays in the CPU's cache
#define RECORD_SIZE_LIMIT (16 * 1024 * 1024) // the formats of all events take 2 MB
#define TRACING_DATA_HEADER_LIMIT 16

enum taken {
	TOOK_RECORD,
	TOOK_NOTHING,
	TOOK_DAMAGE,
};

static size_t window_size(const struct window *window)
{
	return window->end - window->at;
}

// Moves what is left to the front of the buffer, and gives room for `size` more bytes after it.
static uint8_t *window_make_room(struct window *window, size_t size)
{
	size_t held = window_size(window);
	uint8_t *old = NULL;

	if (window->capacity < held + size) {
		old = window->buffer;
		window->capacity = 2 * held + size;
		window->buffer = xreallocarray(NULL, window->capacity, 1);
	}
	if (held && window->at != window->buffer)
		memmove(window->buffer, window->at, held);
	free(old);
	window->at = window->buffer;
	window->end = window->buffer + held;
	return window->buffer + held;
}

static void window_skip(struct window *window)
{
	size_t size = MIN(window->skip, window_size(window));

	window->at += size;
	window->skip -= size;
}

static enum taken take_bytes(struct window *window, uint64_t size, struct perf_record *record)
{
	if (unlikely(size < RECORD_HEADER_SIZE || size > RECORD_SIZE_LIMIT))
		return TOOK_DAMAGE;
	if (unlikely(window_size(window) < size))
		return TOOK_NOTHING;
	record->body.at = window->at + RECORD_HEADER_SIZE;
	record->body.left = size - RECORD_HEADER_SIZE;
	window->at += size;
	return TOOK_RECORD;
}

// perf puts the data after the record, and simpleperf in it.
static enum taken take_tracing_data(struct window *window, size_t size, struct perf_record *record)
{
	size_t data_at = RECORD_HEADER_SIZE + sizeof(uint32_t);
	uint64_t total = size;

	if (size < data_at)
		return TOOK_DAMAGE;
	if (window_size(window) < data_at)
		return TOOK_NOTHING;
	if (size <= TRACING_DATA_HEADER_LIMIT) {
		total += load_32(window->at + RECORD_HEADER_SIZE, record->body.swap);
		data_at = size;
	}

	enum taken taken = take_bytes(window, total, record);

	record->type = RECORD_TRACING_DATA;
	cursor_take(&record->body, taken == TOOK_RECORD ? data_at - RECORD_HEADER_SIZE : 0);
	return taken;
}

static enum taken take_tool_record(struct window *window, size_t size, struct perf_record *record)
{
	uint32_t type = record->type;
	bool is_simpleperf = type >= RECORD_SIMPLEPERF_FIRST && type < RECORD_SIMPLEPERF_LIMIT;

	if (is_simpleperf)
		size |= (uint32_t)record->misc << 16;
	else if (!type || type >= RECORD_PERF_LIMIT)
		return TOOK_DAMAGE;

	if (type == RECORD_TRACING_DATA || type == RECORD_SIMPLEPERF_TRACING_DATA)
		return take_tracing_data(window, size, record);
	if (is_simpleperf && type != RECORD_SIMPLEPERF_EVENT_ID && size > RECORD_HEADER_SIZE) {
		window->skip = size - RECORD_HEADER_SIZE; // such as all of the kernel's symbols
		return take_bytes(window, RECORD_HEADER_SIZE, record);
	}

	enum taken taken = take_bytes(window, size, record);

	if (taken == TOOK_RECORD && type == RECORD_AUXTRACE)
		window->skip = cursor_64(&record->body);
	return taken;
}

static inline enum taken take(struct window *window, bool swap, struct perf_record *record)
{
	if (unlikely(window->skip))
		window_skip(window);
	if (unlikely(window_size(window) < RECORD_HEADER_SIZE))
		return TOOK_NOTHING;

	const uint8_t *header = window->at;
	size_t size = load_16(header + offsetof(struct perf_event_header, size), swap);

	prefetch_records(header);
	*record = (struct perf_record){
		.type = load_32(header, swap),
		.misc = load_16(header + offsetof(struct perf_event_header, misc), swap),
		.body = { header, .swap = swap },
		.rest = window,
	};
	if (unlikely(!record->type || record->type >= RECORD_ATTR))
		return take_tool_record(window, size, record);
	return take_bytes(window, size, record);
}

static ssize_t read_chunk(struct records *records, struct error *error)
{
	struct window *window = &records->plain;
	size_t held = window_size(window);
	uint8_t *chunk;

	if (!records->ahead)
		records->ahead = read_ahead_start(records->fd, records->offset, records->left);

	ssize_t size = records->ahead ? read_ahead_next(records->ahead, &chunk) : -1;

	if (size < 0)
		return fail_errno(error, "cannot read %s", records->input->name);
	records->input->source->bytes_read += size;
	if (held > READ_AHEAD_MARGIN) {
		memcpy(window_make_room(window, size), chunk, size);
		return size;
	}
	if (held)
		memcpy(chunk - held, window->at, held);
	window->at = chunk - held;
	window->end = chunk;
	return size;
}

static int read_more(struct records *records, struct error *error)
{
	struct window *window = &records->plain;
	ssize_t size = records->fd >= 0
			       ? read_chunk(records, error)
			       : input_read(records->input, window_make_room(window, READ_SIZE),
					    READ_SIZE, error);

	if (size <= 0)
		return size;
	window->end += size;
	records->offset += size;
	if (records->left != UINT64_MAX)
		records->left -= size;
	return 1;
}

// All compressed records are one zstd stream, whose records may straddle them.
static bool unpack_more(struct records *records)
{
	struct window *window = &records->unpacked;
	ZSTD_inBuffer in = { records->packed.at, records->packed.left, 0 };
	ZSTD_outBuffer out = { window_make_room(window, READ_SIZE), READ_SIZE, 0 };

	if (ZSTD_isError(ZSTD_decompressStream(records->unpacker, &out, &in)) ||
	    !input_count_unpacked(records->input, out.pos))
		return false;
	cursor_take(&records->packed, in.pos);
	window->end += out.pos;
	records->may_unpack_more = records->packed.left || out.pos == out.size;
	return true;
}

static bool start_unpacking(struct records *records, struct perf_record *record)
{
	if (!records->unpacker && !(records->unpacker = ZSTD_createDCtx()))
		out_of_memory();
	records->packed = record->body;
	if (record->type == RECORD_COMPRESSED_2)
		records->packed = cursor_take(&record->body, cursor_64(&record->body));
	records->may_unpack_more = true;
	return !records->packed.overrun;
}

static enum taken take_unpacked(struct records *records, struct perf_record *record)
{
	for (;;) {
		enum taken taken = take(&records->unpacked, records->swap, record);

		if (taken != TOOK_NOTHING || !records->may_unpack_more)
			return taken;
		if (!unpack_more(records))
			return TOOK_DAMAGE;
	}
}

static bool is_drained(const struct window *window)
{
	return window->at == window->end && !window->skip;
}

static enum records_end how_it_ends(const struct records *records)
{
	// A pipe has no length, but perf ends it with a record that is not compressed.
	bool is_short = records->fd < 0 ? records->was_packed
					: records->left && records->left != UINT64_MAX;

	if (!is_short && is_drained(&records->plain) && is_drained(&records->unpacked))
		return RECORDS_WHOLE;
	return records->left ? RECORDS_CUT : RECORDS_DAMAGED;
}

int records_next(struct records *records, struct perf_record *record, struct error *error)
{
	for (;;) {
		enum taken taken =
			records->unpacker ? take_unpacked(records, record) : TOOK_NOTHING;

		if (taken == TOOK_NOTHING)
			taken = take(&records->plain, records->swap, record);
		else if (taken == TOOK_RECORD)
			return 1;

		if (likely(taken == TOOK_RECORD)) {
			records->was_packed = record->type == RECORD_COMPRESSED ||
					      record->type == RECORD_COMPRESSED_2;
			if (!records->was_packed)
				return 1;
			if (start_unpacking(records, record))
				continue;
		}
		if (taken != TOOK_NOTHING) {
			records->end = RECORDS_DAMAGED;
			return input_check_unpacked(records->input, error);
		}

		int result = read_more(records, error);

		if (result <= 0) {
			records->end = how_it_ends(records);
			return result;
		}
	}
}

uint64_t records_offset(const struct records *records)
{
	return records->offset - window_size(&records->plain);
}

void records_release(struct records *records)
{
	read_ahead_stop(records->ahead);
	free(records->plain.buffer);
	free(records->unpacked.buffer);
	ZSTD_freeDCtx(records->unpacker);
}
