// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The wall-clock profile: each thread's wall time, exactly, by stack. Running time is shared among
 * the samples, blocks have their stacks, and the other parts of the books are frames of their own.
 *
 * Ask the ledger for PROFILE_SPAN_KINDS and for `stacks`, and fold every batch. At a period's end,
 * profile_settle() gives the selected threads, and profile_lines() the lines of each group.
 */
#pragma once

#include "view/groups.h"
#include "view/stacks/glossary.h"
#include "view/totals.h"

#define PROFILE_SPAN_KINDS (TOTALS_SPAN_KINDS | BIT(SPAN_SAMPLE))

// Zero one, then set `totals.selection`.
struct profile {
	struct totals totals;
	struct ways ways;
	struct glossary glossary;
};

// Text lasts as long as the profile.
struct profile_line {
	enum span_kind kind;
	const char *reason; // of a block; else NULL
	/*
	 * Outermost first, joined by ";", without the thread's name. The kernel's frames end in
	 * "_[k]". The last frame is the state, as "[sleep: futex]" or "[preempt_wait]"; running
	 * time has one only where it has no samples.
	 */
	const char *stack;
	uint64_t ns;
	uint64_t count; // of samples or blocks
	bool is_estimate;
};

struct profile_lines {
	struct profile_line *items;
	size_t count, capacity;
};

void profile_fold(struct profile *profile, const struct books *books, const struct span *spans,
		  size_t count);

// Once in a period, after its last span. The caller releases the groups.
struct groups profile_settle(struct profile *profile, const struct books *books);
// In its place, for a report that reads only the ways of blocks.
struct groups profile_settle_blocks(struct profile *profile, const struct books *books);

// They add up to the wall time of the group's threads. The caller frees `items`.
struct profile_lines profile_lines(struct profile *profile, const struct books *books,
				   const struct group *group);

// For each way of a thread, once the profile is settled.
#define profile_each_way(way, profile, of_row)                                              \
	for (const struct way *way = /* NOLINT(*-parentheses) */                            \
	     (profile)->ways.list.count                                                     \
		     ? (profile)->ways.list.items + ways_find_row(&(profile)->ways, of_row) \
		     : NULL;                                                                \
	     (way) && (way) < (profile)->ways.list.items + (profile)->ways.list.count &&    \
	     (way)->key.row == (of_row);                                                    \
	     (way)++)

// Warns if the books do not balance, or if stacks or their detail were lost.
void profile_audit(struct profile *profile, const struct books *books, struct report *report);

// The sentence that says how to get stacks for this source.
const char *profile_advice(const struct books *books);

void profile_release(struct profile *profile);

// A view's operations, for those whose whole state is a struct profile.
void *profile_view_create(const struct view_request *request);
void profile_view_fold(void *state, const struct books *books, const struct span *spans,
		       size_t count);
void profile_view_reset(void *state);
void profile_view_keep(void *state, struct keeper *keeper);
void profile_view_destroy(void *state);
