// SPDX-License-Identifier: GPL-2.0-or-later
// All that parses a program's file, with libelf, libdw and libiberty. It runs in the sandbox.
#pragma once

#include <limits.h>

#include "symbols/rules.h"
#include "symbols/sandbox.h"
#include "symbols/table.h"

#define BUILD_ID_LIMIT 64
#define SEGMENT_LIMIT 256

enum request_kind {
	REQUEST_OPEN,           // a file, or without one the vDSO; gives an outline
	REQUEST_ADD_DEBUG_FILE, // gives a byte, which is 1 if it is of the same build
	REQUEST_LOOK_UP,        // gives a finding
	REQUEST_CLOSE,
};

struct request {
	uint64_t kind;
	uint64_t program; // any number that no other open one has
	uint64_t address;
};

struct segment {
	uint64_t offset, size, address;
};

// Without segments if it is no ELF file of this machine's kind.
struct outline {
	char build_id[2 * BUILD_ID_LIMIT + 1]; // in hex, or empty
	char debug_link[NAME_MAX + 1];
	uint8_t padding[3];
	uint32_t segment_count;
	struct segment segments[SEGMENT_LIMIT];
};

struct finding {
	struct extent extent; // where it holds
	uint64_t rules_size;
	// The rules if there are any, and then the function's name.
	char bytes[sizeof(struct rules) + OPERATION_LIMIT * sizeof(struct operation) + NAME_LIMIT +
		   1];
};

sandbox_server reader_serve;
