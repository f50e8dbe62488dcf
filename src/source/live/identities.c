// SPDX-License-Identifier: GPL-2.0-or-later
// Turns a thread's identity, as the kernel gives it, into events for what has changed.
#include "base/cleanup.h"
#include "source/live/thread_table.h"

static bool may_have_threads(const struct threads *threads, int32_t pid)
{
	return threads->has_threads && isset(threads->has_threads, (uint32_t)pid % TID_LIMIT);
}

// The thread, other than the leader, that has traded tids with its leader in an exec; or NULL.
static struct live_thread *find_exec_caller(const struct threads *threads,
					    const struct identity *identity,
					    struct live_thread *named)
{
	if (identity->tid != identity->pid) {
		const struct live_thread *leader = thread_find(threads, identity->pid);

		return leader && leader->task == identity->task && named &&
				       named->pid == identity->pid
			       ? named
			       : NULL;
	}
	// After a loss each new process comes here, just when the drain has no time for a search.
	if (!may_have_threads(threads, identity->pid))
		return NULL;
	for (struct live_thread *thread = threads->by_tid; thread; thread = thread->hh.next)
		if (thread->task == identity->task && thread->pid == identity->pid)
			return thread;
	return NULL;
}

// For an identity that is not the one of the task we know by its tid.
static void follow_new_task(struct threads *threads, uint64_t time, unsigned cpu,
			    const struct identity *identity, struct live_thread *named)
{
	struct live_thread *caller = find_exec_caller(threads, identity, named);

	if (!caller) {
		if (named) {
			threads_fork(threads, identity->tid);
			thread_send(threads, EVENT_UNSEEN_FORK, time, identity->tid);
		}
		return;
	}

	struct live_thread *leader = thread_find(threads, identity->pid);
	struct event *exec = thread_send(threads, EVENT_EXEC, time, identity->pid);

	exec->cpu = cpu;
	exec->exec.old_tid = caller->former_tid = caller->tid;
	if (leader)
		thread_refile(threads, leader, caller->tid);
	thread_refile(threads, caller, identity->pid);
}

static uint32_t affinity_of(struct threads *threads, const struct identity *identity)
{
	bool same = threads->last_affinity;

	for (unsigned i = 0; i < threads->probe->mask_words; i++) {
		uint64_t word = identity->mask[i] & threads->probe->present.words[i];

		same &= word == threads->last_mask.words[i];
		threads->last_mask.words[i] = word;
	}
	if (!same) {
		AUTO_FREE char *list = cpuset_format(&threads->last_mask);

		threads->last_affinity =
			intern_passing(&threads->source->strings, list, strlen(list));
	}
	return threads->last_affinity;
}

static void send_ids(struct threads *threads, uint64_t time, struct live_thread *thread,
		     const struct identity *identity)
{
	struct event *event;

	if (!thread->task || thread->pid != identity->pid ||
	    thread->parent_pid != identity->parent_pid) {
		if (identity->pid != thread->tid)
			setbit(threads->has_threads, (uint32_t)identity->pid % TID_LIMIT);
		event = thread_send(threads, EVENT_PROCESS, time, thread->tid);
		event->process.pid = thread->pid = identity->pid;
		event->process.parent_pid = thread->parent_pid = identity->parent_pid;
	}
	if (identity->local_tid > 0 && identity->local_pid > 0 &&
	    thread->local_tid != identity->local_tid) {
		event = thread_send(threads, EVENT_LOCAL_IDS, time, thread->tid);
		event->local_ids.local_tid = thread->local_tid = identity->local_tid;
		event->local_ids.local_pid = thread->local_pid = identity->local_pid;
	}
}

static void send_cgroup(struct threads *threads, uint64_t time, struct live_thread *thread,
			uint64_t cgroup)
{
	if (thread->cgroup == cgroup || !threads->cgroups->mount)
		return;
	thread->cgroup = cgroup;
	thread_send(threads, EVENT_CGROUP, time, thread->tid)->cgroup.text =
		cgroups_look_up(threads->cgroups, cgroup);
}

// Some kernels leave old bytes after a name's end. The first test is only the quicker one.
static bool names_differ(const char *a, const char *b)
{
	return memcmp(a, b, COMM_SIZE) != 0 && strncmp(a, b, COMM_SIZE) != 0;
}

void thread_send_changes(struct threads *threads, uint64_t time, struct live_thread *thread,
			 const struct identity *identity)
{
	uint32_t affinity = affinity_of(threads, identity);
	bool is_new = !thread->task;

	send_ids(threads, time, thread, identity);
	if (is_new || names_differ(thread->name, identity->name)) {
		memcpy(thread->name, identity->name, COMM_SIZE);
		thread_send(threads, EVENT_NAME, time, thread->tid)->name.text =
			intern_passing(&threads->source->strings, thread->name, COMM_SIZE);
	}
	if (is_new || thread->priority != identity->priority ||
	    thread->policy != identity->policy) {
		struct event *event = thread_send(threads, EVENT_PRIORITY, time, thread->tid);

		event->priority.priority = thread->priority = identity->priority;
		event->priority.policy = thread->policy = identity->policy;
	}
	if (thread->affinity != affinity)
		thread_send(threads, EVENT_AFFINITY, time, thread->tid)->affinity.text =
			thread->affinity = affinity;
	send_cgroup(threads, time, thread, identity->cgroup);
	if (thread->quota_group != identity->quota_group &&
	    threads->probe->knows & KNOWS_THROTTLING)
		thread_send(threads, EVENT_QUOTA_GROUP, time, thread->tid)->quota_group.group =
			thread->quota_group = identity->quota_group;
	thread->task = identity->task;
}

void threads_describe(struct threads *threads, uint64_t time, unsigned cpu,
		      const struct identity *identity)
{
	struct live_thread *thread = thread_find(threads, identity->tid);

	if (thread ? thread->task && thread->task != identity->task
		   : identity->tid == identity->pid)
		follow_new_task(threads, time, cpu, identity, thread);
	thread = thread_find_or_add(threads, identity->tid);
	thread->last_heard = time;
	thread_send_changes(threads, time, thread, identity);
}

void threads_move(struct threads *threads, const struct record *record)
{
	int32_t tid = record->move.tid;
	struct live_thread *thread = thread_find(threads, tid);

	if (record->move.whole_process && may_have_threads(threads, tid)) {
		for (thread = threads->by_tid; thread; thread = thread->hh.next)
			if (thread->pid == tid)
				send_cgroup(threads, record->time, thread, record->move.cgroup);
	} else if (thread) {
		send_cgroup(threads, record->time, thread, record->move.cgroup);
	}
}
