// SPDX-License-Identifier: GPL-2.0-or-later
// The decoder's inside: formats.c finds where each event keeps its fields, and decoder.c reads
// them.
#pragma once

#include <event-parse.h>

#include "source/raw/decoder.h"
#include "source/raw/kallsyms.h"

enum storage {
	STORED_NOT,
	STORED_UNSIGNED,
	STORED_SIGNED,
	STORED_ARRAY,
	STORED_DATA_LOC, // a length and an offset from the record's start
	STORED_REL_LOC,  // the same, from the field's end
	STORED_POINTER,  // to a constant string in the kernel
};

struct place {
	uint16_t offset, size;
	uint8_t storage;
	uint8_t field;
};

// Nearly all fields are of the first three sorts, which are read whether the event has them or not.
struct raw_layout {
	const struct tracepoint *tracepoint;
	size_t size;  // up to the end of the last field that we use
	unsigned has; // those of the first three sorts
	uint16_t int_at[FIELD_FUNCTION];
	uint16_t long_state_at; // or 0
	struct place arrays[FIELD_COUNT - FIELD_NAME];
	unsigned other_count;
	struct place others[FIELD_COUNT];
};

struct raw_stacks {
	bool are_wanted;
	unsigned type; // of their entries, or 0
	size_t count_at, callers_at;
	struct kallsyms symbols;
};

struct raw_decoder {
	struct raw_stacks stacks;
	struct tep_handle *tep;
	bool swap;
	unsigned long_size;
	size_t type_at, flags_at, pid_at, common_size;
	char *switch_format, *string_list;
	struct kernel_string *strings;
	char *symbols; // the text of kallsyms, or NULL
	struct kernel_string *functions;
	struct raw_layout unused;                   // shared by all events that we do not use
	struct raw_layout *layouts[RAW_TYPE_LIMIT]; // NULL where the file has no format
};

// The text of the constant string at `address`; empty if it is not known.
const char *raw_kernel_string(struct raw_decoder *decoder, uint64_t address);

// "name" or "name [module]", for a function that starts at `address`; empty if not known.
const char *raw_function_name(struct raw_decoder *decoder, uint64_t address);

void raw_add_stack_format(struct raw_decoder *decoder, struct tep_event *event);
