// SPDX-License-Identifier: GPL-2.0-or-later
// Threads' time, added up by the way in which they spent it: state, system call, waker and stacks.
#pragma once

#include "view/hindsight.h"

// The waker of a block that goes on.
#define WAKER_NONE_YET ACTOR_ID_MASK

// Beyond this many ways, and some for each thread, the smaller half lose their detail.
#define WAY_LIMIT 65536
#define WAYS_PER_THREAD 8

struct way_key {
	// The ledger knows these of every block. The time of those that lost the lottery is shared
	// only among stacks that agree on all four, so sums by any of them stay exact.
	uint32_t row;
	uint32_t kind; // an enum span_kind
	int32_t syscall;
	uint32_t waker;

	uint32_t frames, waker_frames;
};

// Time that is still to be shared, and one way's claim on it.
struct stake {
	uint64_t pool_ns, pool_count, pool_longest;
	double claim_ns, claim_count;
	bool got_share; // `pool_longest` is then that of all that was shared
};

struct way {
	struct way_key key;
	uint64_t ns;
	uint64_t count;      // of blocks, or of samples
	uint64_t longest;    // of the blocks that are known to be its own
	struct stake *stake; // NULL unless a lottery or a sample concerns it
};

static inline bool way_is_estimate(const struct way *way)
{
	return way->stake && way->stake->got_share;
}

// A zeroed one is empty.
struct ways {
	const struct hindsight *hindsight; // may be set
	bool ignores_wakers; // likewise: keep one only where it can change a sum or a reason
	VECTOR(struct way) list;
	VECTOR(uint32_t) slots;  // a hash table: one more than an index into the list
	VECTOR(uint32_t) latest; // by row, likewise
	size_t after_thinning;
	bool lost_detail;
	bool has_samples;

	struct cpuset unsampled;
	bool has_unsampled;
	size_t facts_seen;
};

static inline bool ways_share_a_pool(const struct way *a, const struct way *b)
{
	return !memcmp(&a->key, &b->key, offsetof(struct way_key, frames));
}

// Takes blocks and samples, and ignores other spans.
void ways_fold(struct ways *ways, const struct books *books, const struct span *spans,
	       size_t count);

// Time that is no block. Running time goes to the thread's samples, if it has any.
void ways_add(struct ways *ways, uint32_t row, enum span_kind kind, uint64_t ns);

// Shares the pools, and sorts the list by key. Nothing may be added until it is reset.
void ways_settle(struct ways *ways);

// The index of a row's first way, or of a later row's if it has none, in a settled list.
size_t ways_find_row(const struct ways *ways, uint32_t row);

void ways_reset(struct ways *ways);
void ways_release(struct ways *ways);
