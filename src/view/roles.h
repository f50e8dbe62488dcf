// SPDX-License-Identifier: GPL-2.0-or-later
// What the names of the kernel's handlers, functions and threads mean to a view.
#pragma once

#include "ledger/books.h"

// An interrupt, its softirqs and the preemption that follows are a few instructions apart.
#define JOIN_NS (5 * NS_PER_US)
// In a slow guest it is further to the tick's softirqs, which no thread runs for its own ends.
#define TICK_JOIN_NS (100 * NS_PER_US)

enum role {
	ROLE_OTHER = 1,
	ROLE_TICK,       // the tick's hrtimer function
	ROLE_CLOCK,      // the interrupt that runs hrtimers
	ROLE_RESCHEDULE, // these three are IPIs
	ROLE_CALL_IPI,
	ROLE_IRQ_WORK,
	ROLE_WAKE_CALL,   // the function that finishes a wake-up from another CPU
	ROLE_SOFT_THREAD, // ksoftirqd
	ROLE_NMI,
	ROLE_TICK_SOFTIRQ,
	ROLE_PACKETLESS_CALL, // a common function of a timer or an IPI that handles no packet
	ROLE_STEERING_CALL,   // RPS has queued packets for this CPU
};

// A zeroed one is empty.
struct roles {
	VECTOR(uint8_t) by_string;
};

enum role role_look_up(struct roles *roles, const struct books *books, uint32_t name);

static inline enum role role_of(struct roles *roles, const struct books *books, uint32_t name)
{
	if (likely(name < roles->by_string.count && roles->by_string.items[name]))
		return roles->by_string.items[name];
	return role_look_up(roles, books, name);
}
