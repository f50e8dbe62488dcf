// SPDX-License-Identifier: GPL-2.0-or-later
// Interrupt time by CPU and handler, and by the thread that it was taken from.
#pragma once

#include "view/counts.h"
#include "view/totals.h"

#define INTERRUPTS_EVENT_TYPES (BIT(EVENT_HANDLER_ENTRY) | BIT(EVENT_NMI))

// What one thread paid, in order of actors.
typedef VECTOR(struct payment) payments;

// A zeroed one is empty.
struct interrupts {
	VECTOR(struct handler_total) handlers;
	struct counts places;  // by CPU and actor: one more than the index in `handlers`
	VECTOR(payments) paid; // by row
};

void interrupts_fold(struct interrupts *interrupts, const struct selection *selection,
		     const struct span *spans, size_t count);

extern const struct table_type interrupt_table, payer_table;

void report_interrupts(struct report *report, const struct interrupts *interrupts,
		       const struct totals *totals, const struct books *books);

// Empties it, and frees its memory.
void interrupts_release(struct interrupts *interrupts);
