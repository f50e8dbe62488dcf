// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/groups.h"

#include "base/cleanup.h"
#include "base/compare.h"
#include "view/names.h"

struct member {
	uint64_t key, serial;
	uint32_t row;
};

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return COMPARE(a->key, b->key) ?: COMPARE(a->serial, b->serial);
}

static bool is_leader(const struct thread *thread)
{
	return thread->kernel_tid == thread->kernel_pid;
}

// A thread whose process is not known stands alone.
static uint64_t key_of(const struct thread *thread, enum grouping by)
{
	if (by == BY_NAME)
		return thread->name;
	if (by == BY_CGROUP)
		return thread->cgroup;
	if (by == BY_PROCESS && thread->kernel_pid != TID_UNKNOWN)
		return thread->kernel_pid;
	return TID_LIMIT + thread->serial;
}

struct groups groups_gather(const struct books *books, struct selection *selection,
			    row_filter *keep, const void *context)
{
	size_t count = 0, placed = 0;
	AUTO_FREE struct member *members = xcalloc(books->threads.count, sizeof(*members));

	for (uint32_t row = ROW_FIRST; row < books->threads.count; row++) {
		const struct thread *thread = &books->threads.items[row];

		members[count++] =
			(struct member){ key_of(thread, selection->by), thread->serial, row };
	}
	if (selection->by != BY_THREAD || books->forgets)
		qsort(members, count, sizeof(*members), compare_members);

	struct groups groups = {
		.items = xcalloc(count, sizeof(*groups.items)),
		.rows = xcalloc(count, sizeof(*groups.rows)),
	};
	bool starts_group = true;

	for (size_t i = 0; i < count; i++) {
		uint32_t row = members[i].row;
		const struct thread *thread = &books->threads.items[row];

		// A pid that is forked again is another process.
		starts_group |= (i && members[i].key != members[i - 1].key) ||
				(selection->by == BY_PROCESS && is_leader(thread) && thread->born);
		if (!books_has_thread(books, thread) ||
		    !selection_has_thread(selection, books, row) || (keep && !keep(context, row)))
			continue;
		if (starts_group)
			groups.items[groups.count++].rows = &groups.rows[placed];
		starts_group = false;
		groups.rows[placed++] = row;
		groups.items[groups.count - 1].count++;
	}
	return groups;
}

void groups_release(struct groups *groups)
{
	free(groups->items);
	free(groups->rows);
}

// A process is named after its leader or, failing that, after its first thread.
static uint32_t process_name(const struct books *books, const struct group *group)
{
	uint32_t name = books->threads.items[group->rows[0]].name;

	for (size_t i = 0; i < group->count; i++)
		if (is_leader(&books->threads.items[group->rows[i]]))
			name = books->threads.items[group->rows[i]].name;
	return name;
}

void group_describe(struct cell *row, const struct books *books, const struct group *group,
		    enum grouping by)
{
	const struct thread *first = &books->threads.items[group->rows[0]];
	uint32_t name = by == BY_CGROUP ? first->cgroup : first->name;

	if (by == BY_THREAD)
		row[GROUP_TID] = cell_tid(first->tid);
	else
		row[GROUP_THREADS] = cell_number(group->count);
	if (by == BY_THREAD || by == BY_PROCESS)
		row[GROUP_PID] = cell_tid(first->pid);
	row[GROUP_NAME] = cell_string(books, by == BY_PROCESS ? process_name(books, group) : name);
}

const char *actor_name(const struct books *books, uint32_t actor)
{
	if (!actor_is_row(actor))
		return text_of(books, actor & ACTOR_ID_MASK);
	if (actor < ROW_FIRST)
		return actor_kind(actor);
	return text_of(books, books->threads.items[actor].name);
}

const char *actor_kind(uint32_t actor)
{
	if (!actor_is_row(actor))
		return (actor & ~ACTOR_ID_MASK) == ACTOR_HARDIRQ ? "hardirq" : "softirq";
	if (actor == ROW_NOBODY)
		return NULL;
	return actor == ROW_IDLE ? "idle" : "thread";
}

int32_t actor_tid(const struct books *books, uint32_t actor)
{
	if (!actor_is_row(actor) || actor < ROW_FIRST)
		return TID_UNKNOWN;
	return books->threads.items[actor].tid;
}
