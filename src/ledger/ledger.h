// SPDX-License-Identifier: GPL-2.0-or-later
// The ledger: the one state machine that turns events into spans. docs/books.md has its rules.
#pragma once

#include "ledger/books.h"

struct moment {
	enum {
		MOMENT_UNSET,
		MOMENT_OFFSET, // from the window's start
		MOMENT_TRACE_TIME,
	} base;
	uint64_t ns;
};

// With `wait_detail`, a wait's span overlaps at most this many spans of its CPU, unless the ledger
// could tell only afterwards that it was a wait, or for which CPU.
#define WAIT_OVERLAP_LIMIT 1024

/*
 * Forgetting, for a run without an end. It is done at the end of each round: after end_period(),
 * or about once a second where no interval ends.
 *
 * - Every row and string id that the ledger shows lasts at least until that round has ended.
 * - keep() names those that its caller will still use afterwards. They last for one more round.
 * - forget() is told of each row that is about to be retired: its thread ended over a second ago,
 *   and nobody keeps it. The number goes to a new thread.
 * - Nobody is told of strings. Whatever is filed by string id must be kept or dropped each round.
 * - Past the window's end neither is called, and all that the last period was shown lasts.
 *
 * A ledger that does not forget holds on to every string that it has been given.
 */
struct keeper;

void keep_actor(struct keeper *keeper, uint32_t actor); // with a row come its strings
void keep_string(struct keeper *keeper, uint32_t id);

struct ledger_options {
	struct moment from, to;
	const char *phase;     // selects the window in their place, unless NULL
	uint64_t phase_number; // which of those with that name; 0 for the first
	uint64_t interval;     // 0 for one period

	// Either replaces the source's own target.
	int32_t target_pid; // 0 for none
	const char *target_cgroup;

	unsigned span_kinds;  // a BIT() for each kind to send
	unsigned event_types; // a BIT() for each type to send as SPAN_EVENT
	bool wait_detail;
	// Blocks get their stacks. Each then comes late: once its thread has next left a CPU.
	bool stacks;

	void (*take_spans)(void *context, const struct books *books, const struct span *spans,
			   size_t count);
	// Every span up to books->to has been sent. A result other than 0 stops the ledger.
	int (*end_period)(void *context, const struct books *books);

	bool forgets;
	// Either may be NULL.
	void (*keep)(void *context, struct keeper *keeper);
	void (*forget)(void *context, const struct books *books, uint32_t row);

	void *context;
};

struct ledger;

struct ledger *ledger_create(const struct source *source, const struct ledger_options *options);

// An event_consumer, whose context is the ledger. It fails only if end_period() does.
int ledger_consume(void *context, const struct event *events, size_t count);

// Has the period end at `time`, or as soon after it as is still possible, unless it ends earlier
// anyway. Intervals still end where they would have. Before the window it does nothing.
void ledger_cut_at(struct ledger *ledger, uint64_t time);

// The time of the latest event, and the books as they stand.
uint64_t ledger_now(const struct ledger *ledger);
const struct books *ledger_books(const struct ledger *ledger);

// Shows each block that waits for its stacks, and then each thread's open span so far, with
// SPAN_CONTINUES. That has no cause unless it is an interrupt's, and may yet change its kind.
typedef void span_visitor(void *context, const struct books *books, const struct span *span);
void ledger_peek(const struct ledger *ledger, span_visitor *visit, void *context);

// Sends a scene: the events, up to EVENT_WINDOW_OPEN, with which a new ledger makes the same of
// what follows as this one would with --from now. `strings` is the source's.
void ledger_send_scene(struct ledger *ledger, struct intern *strings, event_consumer *consume,
		       void *context);

// Ends the last period. If the selected window is empty, it fails with a message instead.
int ledger_finish(struct ledger *ledger, struct error *error);

void ledger_destroy(struct ledger *ledger);
