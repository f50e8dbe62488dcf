// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A block of length L that won a lottery with the quantum Q stands for Q of such blocks: itself,
 * and Q - L of losers. The losers' total is known exactly, so these claims only divide it.
 */
#include "view/stacks/ways.h"

#include <stdlib.h>

#include "base/cleanup.h"
#include "base/radix.h"

#define FIRST_SLOTS 256

static uint32_t *find_slot(const struct ways *ways, const struct way_key *key)
{
	const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
	uint64_t hash = ((uint64_t)key->row << 32 | key->waker) * odd;

	hash = (hash ^ hash >> 29 ^ ((uint64_t)key->frames << 32 | key->waker_frames)) * odd;
	hash = (hash ^ hash >> 29 ^ ((uint64_t)key->kind << 32 | (uint32_t)key->syscall)) * odd;
	for (size_t place = hash >> 32;; place++) {
		uint32_t *slot = &ways->slots.items[place & (ways->slots.count - 1)];

		if (!*slot || !memcmp(&ways->list.items[*slot - 1].key, key, sizeof(*key)))
			return slot;
	}
}

static void index_list(struct ways *ways, size_t slots)
{
	ways->slots.count = 0;
	vector_grow(&ways->slots, slots);
	for (size_t i = 0; i < ways->list.count; i++)
		*find_slot(ways, &ways->list.items[i].key) = i + 1;
}

static struct way *find_or_add(struct ways *ways, const struct way_key *key)
{
	if (unlikely(ways->list.count * 2 >= ways->slots.count))
		index_list(ways, MAX(ways->slots.count * 2, FIRST_SLOTS));

	uint32_t *slot = find_slot(ways, key);

	if (unlikely(!*slot)) {
		vector_add(&ways->list)->key = *key;
		*slot = ways->list.count;
	}
	return &ways->list.items[*slot - 1];
}

// A sort needs the room, and leaves the index stale.
static void drop_index(struct ways *ways)
{
	free(TAKE(ways->slots.items));
	ways->slots.count = ways->slots.capacity = ways->latest.count = 0;
}

static struct stake *stake_of(struct way *way)
{
	return way->stake ?: (way->stake = xcalloc(1, sizeof(*way->stake)));
}

static double size_of(const struct way *way)
{
	if (!way->stake)
		return (double)way->ns;
	return (double)(way->ns + way->stake->pool_ns) + way->stake->claim_ns;
}

// The largest comes first. Doubles that are not negative have the order of their bits.
static uint64_t size_order(const void *way)
{
	double size = size_of(way);
	uint64_t bits;

	memcpy(&bits, &size, sizeof(bits));
	return size > 0 ? ~bits : UINT64_MAX;
}

// It uses `way` up.
static void merge(struct way *into, const struct way *way)
{
	AUTO_FREE struct stake *stake = way->stake;

	into->ns += way->ns;
	into->count += way->count;
	into->longest = MAX(into->longest, way->longest);
	if (!stake)
		return;

	struct stake *sum = stake_of(into);

	sum->pool_ns += stake->pool_ns;
	sum->pool_count += stake->pool_count;
	sum->pool_longest = MAX(sum->pool_longest, stake->pool_longest);
	sum->claim_ns += stake->claim_ns;
	sum->claim_count += stake->claim_count;
}

// Each of the smaller half gives up its waker if it has one, and else its stack.
static void thin(struct ways *ways)
{
	size_t count = ways->list.count, slots = ways->slots.count;

	drop_index(ways);
	radix_sort(ways->list.items, count, sizeof(struct way), size_order);
	ways->list.count = count / 2;
	index_list(ways, slots);
	for (size_t i = count / 2; i < count; i++) {
		struct way way = ways->list.items[i];

		if (way.key.waker == ROW_NOBODY && !way.key.waker_frames)
			way.key.frames = STRING_NONE;
		way.key.waker = ROW_NOBODY;
		way.key.waker_frames = STRING_NONE;
		merge(find_or_add(ways, &way.key), &way);
	}
	ways->lost_detail = true;
}

static void keep_within_limit(struct ways *ways, const struct books *books)
{
	size_t limit = WAY_LIMIT + WAYS_PER_THREAD * books->threads.count;

	// Threads with many system calls can fill it with ways that have nothing left to give up.
	if (likely(ways->list.count < MAX(limit, ways->after_thinning + limit / 4)))
		return;
	thin(ways);
	if (ways->list.count > limit * 3 / 4)
		thin(ways);
	ways->after_thinning = ways->list.count;
}

static inline void take_block(struct ways *ways, const struct span *span)
{
	static const struct block_stacks none;
	const struct block_stacks *stacks = span->stacks ?: &none;
	bool goes_on = span->flags & (SPAN_CONTINUES | SPAN_END_UNSEEN);
	struct way_key key = {
		span->row,      span->kind,
		span->syscall,  goes_on && !span->cause ? WAKER_NONE_YET : span->cause,
		stacks->frames, stacks->waker_frames,
	};
	uint32_t *latest = &ways->latest.items[span->row];
	uint64_t ns = span->to - span->from;

	if (!ns && goes_on)
		return;
	// Pools go by waker, and so does the reason of a block in state D.
	if (ways->ignores_wakers && !stacks->quantum && span->kind != SPAN_UNINTERRUPTIBLE) {
		key.waker = ROW_NOBODY;
		key.waker_frames = STRING_NONE;
	}
	if (!*latest || memcmp(&ways->list.items[*latest - 1].key, &key, sizeof(key)) != 0) {
		const struct way *found = find_or_add(ways, &key);

		*latest = found - ways->list.items + 1;
	}

	struct way *way = &ways->list.items[*latest - 1];

	if (stacks->quantum && !stacks->frames) {
		struct stake *stake = stake_of(way);

		stake->pool_ns += ns;
		stake->pool_count++;
		stake->pool_longest = MAX(stake->pool_longest, ns);
		return;
	}
	way->ns += ns;
	way->count++;
	way->longest = MAX(way->longest, ns);
	if (stacks->quantum) {
		double length = MAX(stacks->length, 1), losers = stacks->quantum / length - 1;
		struct stake *stake = stake_of(way);

		stake->claim_count += losers;
		stake->claim_ns += losers * MIN((double)ns, length); // an edge may have cut it
	}
}

static void take_in_hindsight(struct ways *ways, const struct books *books, struct span span)
{
	const struct cut_block *whole = hindsight_find(ways->hindsight, &span);

	if (whole) {
		span.stacks = &whole->stacks;
		// A thread that is not there yet has no name.
		if (hindsight_forebear(ways->hindsight, books, whole->waker) == whole->waker)
			span.cause = whole->waker;
	}
	take_block(ways, &span);
}

static struct way *way_of_state(struct ways *ways, uint32_t row, enum span_kind kind,
				uint32_t frames)
{
	return find_or_add(ways, &(struct way_key){ row, kind, SYSCALL_UNKNOWN, .frames = frames });
}

static void take_sample(struct ways *ways, const struct span *span)
{
	struct way *way = way_of_state(ways, span->row, SPAN_RUNNING, span->event->stack.frames);

	way->count++;
	stake_of(way)->claim_ns += MAX(span->event->stack.quantum, 1);
	ways->has_samples = true;
}

// It has a pool of its own, as samples from elsewhere say nothing about it.
static struct way *unsampled_way(struct ways *ways, uint32_t row)
{
	return find_or_add(ways, &(struct way_key){ row, SPAN_RUNNING, SYSCALL_NONE });
}

static void find_unsampled_cpus(struct ways *ways, const struct source *source)
{
	if (ways->facts_seen == source->facts.count)
		return;

	const char *isolated = source_text(source, FACT_ISOLATED_CPUS);

	ways->facts_seen = source->facts.count;
	ways->has_unsampled = isolated && !cpuset_parse(&ways->unsampled, isolated);
}

void ways_fold(struct ways *ways, const struct books *books, const struct span *spans, size_t count)
{
	bool has_hindsight = ways->hindsight && ways->hindsight->blocks.count;

	keep_within_limit(ways, books);
	find_unsampled_cpus(ways, books->source);
	vector_grow(&ways->latest, books->threads.count);
	for (const struct span *span = spans; span < spans + count; span++) {
		if (kind_is_block(span->kind) && likely(!has_hindsight))
			take_block(ways, span);
		else if (kind_is_block(span->kind))
			take_in_hindsight(ways, books, *span);
		else if (span->kind == SPAN_SAMPLE)
			take_sample(ways, span);
		else if (unlikely(ways->has_unsampled) && span->kind == SPAN_RUNNING &&
			 cpuset_has(&ways->unsampled, span->cpu))
			unsampled_way(ways, span->row)->ns += span->to - span->from;
	}
}

void ways_add(struct ways *ways, uint32_t row, enum span_kind kind, uint64_t ns)
{
	if (kind == SPAN_RUNNING && ways->has_unsampled)
		ns -= unsampled_way(ways, row)->ns;
	if (!ns)
		return;

	struct way *way = way_of_state(ways, row, kind, STRING_NONE);

	if (kind == SPAN_RUNNING && ways->has_samples)
		stake_of(way)->pool_ns += ns;
	else
		way->ns += ns;
}

// Hands out whole numbers in proportion to claims, so that they add up to `amount` exactly.
struct division {
	uint64_t amount, given;
	double claims, claims_met;
};

static uint64_t next_share(struct division *division, double claim)
{
	uint64_t before = division->given, due = division->amount;

	division->claims_met += claim;
	if (division->claims_met < division->claims)
		due = (uint64_t)((double)due * (division->claims_met / division->claims) + 0.5);
	division->given = MIN(due, division->amount);
	return division->given - before;
}

static void share_pool(struct way *first, const struct way *end)
{
	struct division time = { 0 }, blocks = { 0 };
	uint64_t longest = 0;

	for (const struct way *way = first; way < end; way++) {
		const struct stake *stake = way->stake;

		if (!stake)
			continue;
		time.amount += stake->pool_ns;
		time.claims += stake->claim_ns;
		blocks.amount += stake->pool_count;
		blocks.claims += stake->claim_count;
		longest = MAX(longest, stake->pool_longest);
	}
	for (struct way *way = first; way < end; way++) {
		struct stake *stake = way->stake;

		if (!stake)
			continue;
		if (time.claims > 0) {
			stake->got_share = time.amount && stake->claim_ns > 0;
			way->ns += next_share(&time, stake->claim_ns);
			way->count += next_share(&blocks, stake->claim_count);
		} else {
			way->ns += stake->pool_ns;
			way->count += stake->pool_count;
			way->longest = MAX(way->longest, stake->pool_longest);
		}
		stake->pool_longest = longest;
	}
}

static uint64_t row_order(const void *way)
{
	return ((const struct way *)way)->key.row;
}

static int compare_keys(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct way_key));
}

void ways_settle(struct ways *ways)
{
	struct way *list = ways->list.items;
	size_t count = ways->list.count, kept = 0;

	drop_index(ways);
	radix_sort(list, count, sizeof(*list), row_order);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && list[end].key.row == list[first].key.row)
			end++;
		qsort(list + first, end - first, sizeof(*list), compare_keys);
	}
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && ways_share_a_pool(&list[first], &list[end]))
			end++;
		share_pool(&list[first], &list[end]);
	}
	for (size_t i = 0; i < count; i++)
		if (list[i].ns || list[i].count)
			list[kept++] = list[i];
		else
			free(list[i].stake);
	ways->list.count = kept;
}

size_t ways_find_row(const struct ways *ways, uint32_t row)
{
	size_t low = 0, high = ways->list.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (ways->list.items[middle].key.row < row)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void ways_reset(struct ways *ways)
{
	vector_each (way, &ways->list)
		free(way->stake);
	ways->list.count = ways->slots.count = ways->latest.count = ways->after_thinning = 0;
	ways->lost_detail = ways->has_samples = false;
}

void ways_release(struct ways *ways)
{
	ways_reset(ways);
	free(ways->list.items);
	free(ways->slots.items);
	free(ways->latest.items);
}
