// SPDX-License-Identifier: GPL-2.0-or-later
// The options of a trace.dat, which both versions share.
#pragma once

#include "source/tracedat/layout.h"

#define BUFFER_LIMIT 256

// In version 7 a section has the id of the option that points to it.
enum dat_option {
	OPTION_DONE = 0,
	OPTION_DATE = 1,
	OPTION_CPU_STATS = 2,
	OPTION_BUFFER = 3,
	OPTION_CLOCK = 4,
	OPTION_UNAME = 5,
	OPTION_OFFSET = 7,
	OPTION_CPU_COUNT = 8,
	OPTION_TIME_SHIFT = 12,
	OPTION_TSC_TO_NS = 14,
	OPTION_FIRST_PART = 16, // one for each tracing_part
	OPTION_SAVED_NAMES = 21,
	OPTION_TEXT_BUFFER = 22,
};

struct dat_parser {
	struct dat_layout *layout;
	struct cursor file;
	uint64_t sections[OPTION_SAVED_NAMES + 1]; // their offsets, by id
	size_t stats_buffer;                       // the one that CPU statistics are about
	bool has_clocks;
	bool is_damaged, has_too_many_buffers;
};

// Up to and including the id of the last one.
void dat_read_options(struct dat_parser *parser, struct cursor *options);

// These add what is not there yet. Beyond the limits they set `is_damaged`.
struct dat_buffer *dat_buffer_named(struct dat_parser *parser, const char *name);
struct dat_cpu *dat_cpu_numbered(struct dat_parser *parser, struct dat_buffer *buffer,
				 uint64_t cpu);

// As tracefs lists them: "[local] global counter".
void dat_read_clocks(struct dat_buffer *buffer, struct cursor data);
