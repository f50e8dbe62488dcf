// SPDX-License-Identifier: GPL-2.0-or-later
// How to get from a frame's registers to its caller's: what .eh_frame says of one address.
#pragma once

#include <stdint.h>

#include "base/macros.h"

// Registers go by their DWARF numbers.
#ifdef __x86_64__
#define REGISTER_COUNT 17
#define CALLEE_SAVED (BIT(3) | BIT(6) | BIT(12) | BIT(13) | BIT(14) | BIT(15))
#else
#define REGISTER_COUNT 32
#define CALLEE_SAVED 0x7ff80000U // x19 to x30
#endif

#define OPERATION_LIMIT 192

// One step of a DWARF expression.
struct operation {
	uint64_t number;
	int32_t offset; // from the register of DW_OP_bregx
	uint8_t atom;
};

enum rule_kind {
	RULE_UNKNOWN,
	RULE_UNDEFINED,
	RULE_UNCHANGED,
	RULE_EXPRESSION,
};

struct rule {
	uint8_t kind;
	uint8_t first, count; // of the operations
};

// Only as many operations are stored as there are.
struct rules {
	uint8_t is_signal_frame, return_register, operation_count;
	struct rule frame_address, registers[REGISTER_COUNT];
	struct operation operations[];
};
