// SPDX-License-Identifier: GPL-2.0-or-later
// What we last said about each live thread, so that only changes become events.
#pragma once

#include "source/live/cgroups.h"
#include "source/live/probe.h"

struct threads {
	struct source *source;
	const struct probe *probe;
	struct cgroups *cgroups;
	bool window_is_open;

	// Private.
	struct live_thread *by_tid;
	// These two are NULL before the first thread.
	struct live_thread **recent; // by the tid's low bits; it saves walking the table's chains
	uint8_t *has_threads;        // a bit for each pid that has had a second one
	size_t recent_slots;
	struct cpuset last_mask;
	uint32_t last_affinity;
	struct intern_holder holder;
	bool in_doubt;
};

// Call it first. From then on `threads` must not move.
void threads_hold_strings(struct threads *threads);

void threads_fork(struct threads *threads, int32_t tid);
void threads_describe(struct threads *threads, uint64_t time, unsigned cpu,
		      const struct identity *identity);
void threads_move(struct threads *threads, const struct record *record); // to another cgroup

// Which counter a switch raised. Sends any switches that the counters show we missed.
enum switch_count threads_count_switch(struct threads *threads, const struct record *record,
				       bool meant_to_block);
void threads_end(struct threads *threads, int32_t tid);
void threads_prefetch(const struct threads *threads, const struct record *records, size_t count);

// After a loss, which may have taken a last switch.
void threads_doubt(struct threads *threads);
// If in doubt, ends those that the kernel has not known at two calls in a row.
void threads_bury_vanished(struct threads *threads, uint64_t time);

bool threads_have(const struct threads *threads, int32_t tid);
bool threads_have_quota_group(const struct threads *threads, uint32_t group);

// Sends the kernel's total of its waits since the window opened, once.
void threads_send_run_delay(struct threads *threads, uint64_t time, int32_t tid,
			    uint64_t run_delay);

struct snapshot_times {
	uint64_t begun;
	uint64_t now; // every record up to here has been translated
	bool is_late; // it was taken after the window had closed
};

// One thread of a snapshot. False if its state there is out of date.
bool threads_take_snapshot(struct threads *threads, const struct snapshot_times *times,
			   const struct snapshot_state *state, const struct identity *identity);

// Whether one is the other's leader, so that an exec can give each the other's tid.
bool threads_may_swap(const struct threads *threads, int32_t one, int32_t other);

// Whether the kernel's count of its switches has moved on from the last record that we translated.
bool threads_have_switched(const struct threads *threads, int32_t tid, uint32_t switches);

// Visits a process and its descendants.
void threads_visit_family(const struct threads *threads, pid_t local_pid,
			  void (*visit)(void *context, pid_t kernel_pid, pid_t local_pid),
			  void *context);

// Whether a thread of the process has yet to make its last switch.
bool threads_have_process(const struct threads *threads, pid_t local_pid);

void threads_release(struct threads *threads);
