// SPDX-License-Identifier: GPL-2.0-or-later
// What code each process has where.
#pragma once

#include "symbols/rules.h"
#include "symbols/symbols.h"

// What lies at an address.
struct place {
	const struct rules *rules; // or NULL
	struct user_frame frame;
};

// The places that were located before are no longer in use.
void symbols_begin_stack(struct symbols *symbols);

// False if the process has no code there, or if we have no time to find out what it is.
bool symbols_locate(struct symbols *symbols, pid_t pid, uint64_t address, struct place *place);
