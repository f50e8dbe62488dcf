// SPDX-License-Identifier: GPL-2.0-or-later
// Who held a CPU, and the chain of causes behind that.
#pragma once

#include "ledger/ledger.h"
#include "view/names.h"
#include "view/report.h"
#include "view/roles.h"

enum link {
	LINK_NONE,
	LINK_WOKEN,
	LINK_QUEUED,
	LINK_SENT,
	LINK_HELD, // of the tick; `by` is an enum dependency
};

// What brought something about. Strings are ids, here and in labels.
struct origin {
	uint32_t by;       // the name of a thread or an interrupt
	uint32_t function; // what that was running
	int32_t tid;       // or TID_UNKNOWN
	uint16_t cpu;      // or CPU_UNKNOWN
	uint8_t link;
	uint8_t kind; // SPAN_RUNNING, SPAN_HARDIRQ or SPAN_SOFTIRQ; SPAN_IDLE if only the CPU is
		      // known
};

struct label {
	uint32_t name;
	uint32_t function;
	// A device: its IRQ + 1. ksoftirqd: its softirq's name. A softirq in it: the thread's name.
	uint32_t detail;
	struct origin origin;
};

static inline bool same_origin(const struct origin *a, const struct origin *b)
{
	return !memcmp(a, b, sizeof(*a));
}

// Functions and interrupts keep their names for ever, but threads do not.
static inline void keep_origin(struct keeper *keeper, const struct origin *origin)
{
	if (origin->link != LINK_HELD)
		keep_string(keeper, origin->by);
}

// "task", "hardirq" or "softirq"
const char *label_kind_name(unsigned kind);

// "vmstat_update, queued by sh (tid 12) on CPU 0", or NULL if nothing is known.
const char *say_cause(struct report *report, const struct books *books, unsigned kind,
		      const struct label *label);

// "sh (tid 12) on CPU 0"
const char *say_origin(struct report *report, const struct books *books,
		       const struct origin *origin);

// The kernel's TICK_DEP_BIT_*.
enum dependency {
	NEEDS_POSIX_TIMER,
	NEEDS_PERF,
	NEEDS_SCHEDULER,
	NEEDS_CLOCK,
	NEEDS_RCU,
	NEEDS_EXPEDITED_RCU,
	NEEDS_OTHER,
	DEPENDENCY_COUNT,
};

// The kernel reports only the first that it finds.
static inline enum dependency dependency_of(uint32_t bits)
{
	return bits ? MIN(__builtin_ctz(bits), NEEDS_OTHER) : NEEDS_OTHER;
}

const char *dependency_name(enum dependency dependency); // "perf"
const char *say_dependency(enum dependency dependency);  // "a perf event"
