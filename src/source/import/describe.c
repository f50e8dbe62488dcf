// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/import/describe.h"

void send_name(struct importer *importer, int32_t tid, uint32_t name)
{
	struct known_thread *thread = known_thread(importer, tid);

	thread->name = name;
	thread->has_name = true;

	struct event *event = source_add(importer->source, EVENT_NAME, 0);

	event->name.tid = tid;
	event->name.text = name;
}

void send_process(struct importer *importer, int32_t tid, int32_t pid, int32_t parent_pid)
{
	struct known_thread *thread = known_thread(importer, tid);

	thread->pid = pid;
	thread->has_pid = true;

	struct event *event = source_add(importer->source, EVENT_PROCESS, 0);

	event->process.tid = tid;
	event->process.pid = pid;
	event->process.parent_pid = parent_pid;
}

void send_priority(struct importer *importer, int32_t tid, int priority)
{
	known_thread(importer, tid)->biased_priority = priority + PRIORITY_BIAS;

	struct event *event = source_add(importer->source, EVENT_PRIORITY, 0);

	event->priority.tid = tid;
	event->priority.priority = priority;
	event->priority.policy = POLICY_UNKNOWN;
}

void send_hints(struct importer *importer, int32_t tid)
{
	struct known_thread *thread = known_thread(importer, tid);

	thread->mentioned = true;
	if (thread->reused || importer->has_local_ids)
		return;
	if (!thread->has_name && thread->hinted_name)
		send_name(importer, tid, thread->hinted_name);
	if (!thread->has_pid && thread->hinted_pid > TID_IDLE)
		send_process(importer, tid, thread->hinted_pid, TID_UNKNOWN);
}

void forget_description(struct importer *importer, int32_t tid)
{
	struct known_thread *thread = known_thread(importer, tid);

	thread->name = thread->pid = thread->biased_priority = 0;
}

void begin_description(struct importer *importer, int32_t tid)
{
	struct known_thread *thread = known_thread(importer, tid);

	forget_description(importer, tid);
	thread->reused = thread->mentioned;
	thread->has_exited = false;
	thread->has_name = thread->has_pid = false;
}

void send_late_hints(struct importer *importer)
{
	for (size_t page = 0; page < ARRAY_SIZE(importer->threads.pages); page++) {
		const struct known_thread *threads = importer->threads.pages[page];

		for (size_t i = 0; threads && i < THREADS_PER_PAGE; i++)
			if (threads[i].mentioned)
				send_hints(importer, page * THREADS_PER_PAGE + i);
	}
}
