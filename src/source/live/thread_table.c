// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/thread_table.h"

#define CACHED_THREADS 256 // so few stay in the processor's cache
#define RECENT_SLOTS_LEAST 4096
#define RECENT_SLOTS_PER_THREAD 2

struct live_thread *thread_search(const struct threads *threads, int32_t tid)
{
	struct live_thread *thread;

	HASH_FIND_INT(threads->by_tid, &tid, thread);
	if (thread)
		*thread_recent_slot(threads, tid) = thread;
	return thread;
}

static void unfile(struct threads *threads, struct live_thread *thread)
{
	*thread_recent_slot(threads, thread->tid) = NULL;
	// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is there
	HASH_DEL(threads->by_tid, thread);
}

static void grow_index(struct threads *threads)
{
	size_t slots = MAX(2 * threads->recent_slots, RECENT_SLOTS_LEAST);

	if (!threads->has_threads)
		threads->has_threads = xcalloc(TID_LIMIT / 8, 1);
	free(threads->recent);
	threads->recent = xcalloc(slots, sizeof(struct live_thread *));
	threads->recent_slots = slots;
	for (struct live_thread *thread = threads->by_tid; thread; thread = thread->hh.next)
		*thread_recent_slot(threads, thread->tid) = thread;
}

static void file_under(struct threads *threads, struct live_thread *thread, int32_t tid)
{
	if (unlikely((size_t)HASH_COUNT(threads->by_tid) * RECENT_SLOTS_PER_THREAD >=
		     threads->recent_slots))
		grow_index(threads);
	thread->tid = tid;
	HASH_ADD_INT(threads->by_tid, tid, thread);
	*thread_recent_slot(threads, tid) = thread;
}

void thread_refile(struct threads *threads, struct live_thread *thread, int32_t tid)
{
	unfile(threads, thread);
	file_under(threads, thread, tid);
}

struct live_thread *thread_add(struct threads *threads, int32_t tid)
{
	struct live_thread *thread = xcalloc(1, sizeof(*thread));

	file_under(threads, thread, tid);
	return thread;
}

void threads_prefetch(const struct threads *threads, const struct record *records, size_t count)
{
	if (HASH_COUNT(threads->by_tid) < CACHED_THREADS)
		return;
	for (size_t i = 0; i < count; i++) {
		const char *thread = (const char *)*thread_recent_slot(threads, records[i].current);

		// Without a branch, which could not be predicted.
		thread = thread ?: (const char *)records;
		__builtin_prefetch(thread);
		__builtin_prefetch(thread + offsetof(struct live_thread, affinity));
		__builtin_prefetch(thread + offsetof(struct live_thread, name) + COMM_SIZE - 1);
	}
}

void threads_end(struct threads *threads, int32_t tid)
{
	struct live_thread *thread = thread_find(threads, tid);

	if (thread) {
		unfile(threads, thread);
		free(thread);
	}
}

static void keep_strings(void *context, struct intern *strings)
{
	const struct threads *threads = context;

	intern_keep(strings, threads->last_affinity);
	for (const struct live_thread *thread = threads->by_tid; thread; thread = thread->hh.next)
		intern_keep(strings, thread->affinity);
}

void threads_hold_strings(struct threads *threads)
{
	threads->holder = (struct intern_holder){ .keep = keep_strings, .context = threads };
	intern_add_holder(&threads->source->strings, &threads->holder);
}

void threads_release(struct threads *threads)
{
	intern_remove_holder(&threads->holder);
	HASH_FREE_ALL(threads->by_tid);
	free(threads->recent);
	free(threads->has_threads);
}
