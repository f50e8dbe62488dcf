// SPDX-License-Identifier: GPL-2.0-or-later
// Splits perf's data into records, and unpacks those that perf record -z compressed.
#pragma once

#include <linux/perf_event.h>

#include "source/input.h"
#include "source/raw/cursor.h"

#define RECORD_HEADER_SIZE sizeof(struct perf_event_header)

// The records that the tools add to the kernel's.
enum {
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE = 71,
	RECORD_THREAD_MAP = 73,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED_2 = 83,
	RECORD_PERF_LIMIT = 128, // leaves room for more

	RECORD_SIMPLEPERF_FIRST = 32768,
	RECORD_SIMPLEPERF_EVENT_ID = 32774,
	RECORD_SIMPLEPERF_TRACING_DATA = 32777,
	RECORD_SIMPLEPERF_LIMIT = 32832,
};

struct perf_record {
	uint32_t type;
	uint16_t misc;
	struct cursor body;  // lasts until the next record; for tracing data, just that data
	struct window *rest; // what is in hand after it
};

enum records_end {
	RECORDS_WHOLE,
	RECORDS_CUT,
	RECORDS_DAMAGED,
};

struct window {
	const uint8_t *at,
		*end; // the bytes in hand: in `buffer`, or in a chunk that was read ahead
	uint8_t *buffer;
	size_t capacity;
	uint64_t skip;
};

// Set the first part, and zero the rest.
struct records {
	struct input *input;
	int fd;          // or -1 to read on from the input
	uint64_t offset; // in the file, of the next byte to read
	uint64_t left;   // or UINT64_MAX to read to the end
	bool swap;

	enum records_end end;

	// Private.
	struct read_ahead *ahead;
	struct window plain, unpacked;
	struct ZSTD_DCtx_s *unpacker;
	struct cursor packed;
	bool may_unpack_more, was_packed;
};

// 1 for a record, 0 at the end, or a negative errno.
int records_next(struct records *records, struct perf_record *record, struct error *error);

// Another CPU read them, and most take two cache lines.
static inline void prefetch_records(const uint8_t *at)
{
	__builtin_prefetch(at + 1024);
	__builtin_prefetch(at + 1024 + 64);
}

// The quick way through the bytes in hand. False unless a whole sample comes next in `rest`.
ALWAYS_INLINE bool take_next_sample(struct cursor *rest, struct cursor *body)
{
	const uint8_t *header = rest->at;

	if (unlikely(rest->left < RECORD_HEADER_SIZE))
		return false;

	size_t size = load_16(header + offsetof(struct perf_event_header, size), rest->swap);

	if (unlikely(load_32(header, rest->swap) != PERF_RECORD_SAMPLE ||
		     size < RECORD_HEADER_SIZE || size > rest->left))
		return false;
	prefetch_records(header);
	*body = (struct cursor){ header + RECORD_HEADER_SIZE, size - RECORD_HEADER_SIZE,
				 rest->swap };
	rest->at += size;
	rest->left -= size;
	return true;
}

// Where in the file the records so far end.
uint64_t records_offset(const struct records *records);

void records_release(struct records *records);
