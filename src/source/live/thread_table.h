// SPDX-License-Identifier: GPL-2.0-or-later
// The table of live threads, for the files behind threads.h.
#pragma once

#include "source/live/threads.h"

#define HASH_FUNCTION(key, length, hash) ((hash) = *(const unsigned *)(key))
#include "base/hash.h"

struct live_thread {
	int32_t tid;
	int32_t former_tid; // before an exec gave it its leader's
	uint32_t voluntary, involuntary;
	bool counted; // the two counters are known
	uint64_t last_heard;
	uint64_t missed_at; // when we found it gone, or 0
	uint64_t task;      // 0 until its first identity
	int32_t pid, parent_pid, local_tid, local_pid;
	int16_t priority, policy;
	uint32_t affinity, quota_group;
	bool has_run_delay;
	uint64_t run_delay; // at its fork, or before the window
	uint64_t cgroup;
	char name[COMM_SIZE];
	UT_hash_handle hh;
};

struct live_thread *thread_search(const struct threads *threads, int32_t tid);
struct live_thread *thread_add(struct threads *threads, int32_t tid);
void thread_refile(struct threads *threads, struct live_thread *thread, int32_t tid);

// Sends what differs from the last that we said of it.
void thread_send_changes(struct threads *threads, uint64_t time, struct live_thread *thread,
			 const struct identity *identity);

static inline struct live_thread **thread_recent_slot(const struct threads *threads, int32_t tid)
{
	return &threads->recent[(uint32_t)tid & (threads->recent_slots - 1)];
}

static inline struct live_thread *thread_find(const struct threads *threads, int32_t tid)
{
	struct live_thread *thread =
		likely(threads->recent) ? *thread_recent_slot(threads, tid) : NULL;

	return likely(thread && thread->tid == tid) ? thread : thread_search(threads, tid);
}

static inline struct live_thread *thread_find_or_add(struct threads *threads, int32_t tid)
{
	struct live_thread *thread = thread_find(threads, tid);

	return likely(thread) ? thread : thread_add(threads, tid);
}

static inline struct event *thread_send(const struct threads *threads, enum event_type type,
					uint64_t time, int32_t tid)
{
	struct event *event = source_add(threads->source, type, time);

	event->tid = tid;
	return event;
}
