// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/mappings.h"

#include <errno.h>
#include <sys/sysmacros.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "source/live/linger.h"

#define BUFFER_PAGES 128

struct task_record {
	struct perf_event_header header;
	uint32_t pid, parent_pid, tid;
};

struct mmap2_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t address, length, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
	char path[];
};

struct mapping_change {
	uint64_t time;
	struct perf_event_header *record;
};

static void collect_ring(struct mappings *mappings, struct perf_ring *ring)
{
	if (!perf_ring_is_mapped(ring))
		return;
	for (perf_ring_look(ring); ring->tail != ring->head;) {
		size_t size = perf_ring_header(ring).size;
		void *record = xreallocarray(NULL, 1, size);

		for (size_t offset = 0; offset < size; offset += sizeof(uint64_t))
			perf_ring_copy_word(ring, offset, (char *)record + offset);
		*vector_add(&mappings->changes) =
			(struct mapping_change){ perf_ring_next_time(ring), record };
		ring->tail += size;
	}
	perf_ring_give_back(ring);
}

static int listen_on(struct mappings *mappings, unsigned cpu, struct error *error)
{
	int fd = perf_open_listener((struct perf_event_attr){ .mmap2 = 1 }, -1, cpu);
	int status = fd < 0 ? fd
			    : perf_ring_map(&mappings->rings.items[cpu], fd,
					    (size_t)BUFFER_PAGES * getpagesize());

	vector_grow(&mappings->fds, cpu + 1);
	mappings->fds.items[cpu] = fd;
	if (!status || fd == -ENODEV) // offline
		return 0;
	return fail(error, -status, "--stacks: cannot watch what processes map: %s",
		    strerror(-status));
}

static void stop_listening(struct mappings *mappings, unsigned cpu)
{
	perf_ring_unmap(&mappings->rings.items[cpu]);
	close_cleanup(&mappings->fds.items[cpu]);
}

int mappings_open(struct mappings *mappings, unsigned cpu_count, struct error *error)
{
	int status = 0;

	vector_grow(&mappings->rings, cpu_count);
	for (unsigned cpu = 0; !status && cpu < cpu_count; cpu++)
		status = listen_on(mappings, cpu, error);
	return status;
}

int mappings_add_cpu(struct mappings *mappings, unsigned cpu, struct error *error)
{
	mappings_collect(mappings);
	stop_listening(mappings, cpu);

	int status = listen_on(mappings, cpu, error);
	struct perf_event_header *loss = xcalloc(1, sizeof(*loss));

	// We were deaf on that CPU until now.
	loss->type = PERF_RECORD_LOST;
	*vector_add(&mappings->changes) = (struct mapping_change){ monotonic_ns(), loss };
	return status;
}

static int compare_changes(const void *left, const void *right)
{
	const struct mapping_change *a = left, *b = right;

	return (a->time > b->time) - (a->time < b->time);
}

void mappings_collect(struct mappings *mappings)
{
	size_t kept = mappings->changes.count - mappings->applied;

	if (mappings->applied)
		memmove(mappings->changes.items, mappings->changes.items + mappings->applied,
			kept * sizeof(struct mapping_change));
	mappings->changes.count = kept;
	mappings->applied = 0;
	vector_each (ring, &mappings->rings)
		collect_ring(mappings, ring);
	if (mappings->changes.count > kept)
		qsort(mappings->changes.items, mappings->changes.count,
		      sizeof(struct mapping_change), compare_changes);
}

static void apply(struct symbols *symbols, const struct perf_event_header *header)
{
	const struct task_record *task = (const void *)header;
	const struct mmap2_record *map = (const void *)header;

	switch (header->type) {
	case PERF_RECORD_MMAP2:
		symbols_map(symbols, map->pid,
			    &(struct code_mapping){ map->address, map->address + map->length,
						    map->offset, makedev(map->major, map->minor),
						    map->inode, map->path, map->generation });
		break;
	case PERF_RECORD_COMM:
		if (header->misc & PERF_RECORD_MISC_COMM_EXEC)
			symbols_exec(symbols, task->pid);
		break;
	case PERF_RECORD_FORK:
		if (task->pid != task->parent_pid)
			symbols_fork(symbols, task->parent_pid, task->pid);
		break;
	case PERF_RECORD_EXIT:
		if (task->pid == task->tid)
			symbols_exit(symbols, task->pid);
		break;
	case PERF_RECORD_LOST:
		symbols_forget_processes(symbols);
		break;
	default:
		break;
	}
}

void mappings_apply(struct mappings *mappings, struct symbols *symbols, uint64_t time)
{
	for (; mappings->applied < mappings->changes.count; mappings->applied++) {
		struct mapping_change *change = &mappings->changes.items[mappings->applied];

		if (change->time > time)
			return;
		apply(symbols, change->record);
		free(change->record);
	}
}

void mappings_close(struct mappings *mappings)
{
	int release = linger_start(mappings->fds.items, mappings->fds.count);

	for (size_t i = mappings->applied; i < mappings->changes.count; i++)
		free(mappings->changes.items[i].record);
	free(mappings->changes.items);
	for (unsigned cpu = 0; cpu < mappings->fds.count; cpu++)
		stop_listening(mappings, cpu);
	close_cleanup(&release);
	free(mappings->fds.items);
	free(mappings->rings.items);
}
