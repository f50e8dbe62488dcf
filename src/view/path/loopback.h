// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the thread behind a wake-up by the softirq NET_RX. Sending on loopback, or on a veth,
 * raises that softirq, and the sender runs it as it enables bottom halves again, still in its
 * system call.
 *
 * The kernel starts softirqs in two more places: as an interrupt ends, and in ksoftirqd. And a
 * thread that enables them runs all that is pending, whoever raised it. So NET_RX is a thread's own
 * only if nothing else on its CPU can have raised it. The order of events decides that, never
 * their distance: a thread can keep softirqs off, and a host can stop a guest, for any time.
 */
#pragma once

#include "view/roles.h"

#define LOOPBACK_SPAN_KINDS (BIT(SPAN_EVENT) | BIT(SPAN_TURN))
#define LOOPBACK_EVENT_TYPES                                                \
	(BIT(EVENT_WAKING) | BIT(EVENT_WAKEUP) | BIT(EVENT_HANDLER_ENTRY) | \
	 BIT(EVENT_HANDLER_EXIT) | BIT(EVENT_CALL))

// A zeroed one is ready.
struct loopback {
	VECTOR(struct loopback_cpu) cpus;
	struct roles roles;
	bool saw_clock, saw_steering;
};

// Takes each turn and event. For a wake-up by a thread's own NET_RX, returns the thread's row; else
// ROW_NOBODY.
uint32_t loopback_take(struct loopback *loopback, const struct books *books,
		       const struct span *span);

// Whether those answers hold. They do not if interrupts may have gone unseen, or with RPS.
bool loopback_is_certain(const struct loopback *loopback, const struct books *books);

void loopback_release(struct loopback *loopback);
