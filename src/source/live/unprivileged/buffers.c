// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/unprivileged/buffers.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text_file.h"
#include "source/live/linger.h"
#include "source/live/perf_ring.h"

// The default: this for all CPUs together, within the two bounds for each, and less if it must be.
#define BUDGET (8UL << 20)
#define DEFAULT_LEAST (512UL << 10) // what perf_event_mlock_kb grants
#define DEFAULT_MOST (2UL << 20)

#define SIZE_LEAST 4096UL
#define SIZE_MOST (256UL << 20)

#define RECORD_ROOM 80 // any record but a mapping fits, with the count of a loss before it
#define RELEASE_BYTES 8192
#define SPARE_DESCRIPTORS 32 // for /proc, and the rest of the recording

struct buffer {
	unsigned cpu;
	int fd;
	struct perf_ring ring;
	uint64_t full_at; // where the head stood when we found no room, or 0
};

static size_t page_size(void)
{
	return sysconf(_SC_PAGESIZE);
}

static int open_event(pid_t tid, unsigned cpu, bool enabled)
{
	struct perf_event_attr attributes = {
		.sample_type = PERF_SAMPLE_TID,
		.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = !enabled,
		.inherit = enabled,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.context_switch = 1,
	};

	return perf_open_listener(attributes, tid, cpu);
}

static void unmap_all(struct buffers *buffers)
{
	vector_each (buffer, &buffers->cpus)
		perf_ring_unmap(&buffer->ring);
}

static int map_all(struct buffers *buffers)
{
	vector_each (buffer, &buffers->cpus) {
		int status = perf_ring_map(&buffer->ring, buffer->fd, buffers->size);

		if (status) {
			unmap_all(buffers);
			return status;
		}
	}
	return 0;
}

static void close_cpus(struct buffers *buffers)
{
	unmap_all(buffers);
	vector_each (buffer, &buffers->cpus)
		close(buffer->fd);
	buffers->cpus.count = 0;
}

static int open_cpus(struct buffers *buffers, const struct cpuset *cpus, bool follow_us)
{
	for (unsigned cpu = 0; (cpu = cpuset_next(cpus, cpu)) < CPU_LIMIT; cpu++) {
		int fd = open_event(0, cpu, follow_us);

		if (fd < 0)
			return fd;
		*vector_add(&buffers->cpus) = (struct buffer){ .cpu = cpu, .fd = fd };
	}
	return 0;
}

int buffers_open(struct buffers *buffers, size_t size, bool follow_us, struct error *error)
{
	struct cpuset cpus;
	// A thread's event needs no CPU that is online, and works once it is.
	int status = read_cpu_list("/sys/devices/system/cpu/present", &cpus, error);

	if (status)
		return status;
	if (size && (size < SIZE_LEAST || size > SIZE_MOST))
		return fail(error, EINVAL, "--buffer-size must be between 4K and 256M");

	size_t wanted =
		size ?: MAX(MIN(BUDGET / MAX(cpuset_count(&cpus), 1), DEFAULT_MOST), DEFAULT_LEAST);

	buffers->size = MAX(1UL << (63 - __builtin_clzl(wanted)), page_size());
	for (;; buffers->size /= 2) {
		status = open_cpus(buffers, &cpus, follow_us);
		if (status == -EACCES || status == -EPERM)
			return status;
		if (status)
			return fail(error, -status,
				    "BPF is not allowed, and perf's switch records fail: %s.\n"
				    "Run the same command with sudo in front.",
				    strerror(-status));
		status = map_all(buffers);
		if (!status)
			return 0;
		if (size || buffers->size == page_size())
			return fail(error, ENOMEM,
				    "cannot lock %zuK of memory for each CPU: %s.\n"
				    "Give a smaller --buffer-size, or raise ulimit -l.",
				    buffers->size >> 10, strerror(-status));
		close_cpus(buffers);
	}
}

static void detach_from(struct buffers *buffers, size_t first)
{
	while (buffers->attached.count > first)
		close(buffers->attached.items[--buffers->attached.count]);
}

int buffers_attach(struct buffers *buffers, pid_t tid)
{
	size_t first = buffers->attached.count;

	vector_each (buffer, &buffers->cpus) {
		int fd = open_event(tid, buffer->cpu, true);

		if (fd >= 0)
			*vector_add(&buffers->attached) = fd;
		if (fd >= getdtablesize() - SPARE_DESCRIPTORS)
			fd = -EMFILE;
		if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, buffer->fd)) {
			int status = fd < 0 ? fd : -errno;

			detach_from(buffers, first);
			return status;
		}
	}
	return (int)first + 1;
}

bool buffers_thread_ran(const struct buffers *buffers, int handle, unsigned cpu)
{
	struct {
		uint64_t count, time_running;
	} values;

	for (size_t i = 0; i < buffers->cpus.count; i++)
		if (buffers->cpus.items[i].cpu == cpu)
			return read(buffers->attached.items[handle - 1 + i], &values,
				    sizeof(values)) == sizeof(values) &&
			       values.time_running;
	return false;
}

// Moves past the next record, which ends in its thread's ids and its time. False if it is of no
// use.
static inline bool take_record(struct perf_ring *ring, struct task_record *record)
{
	struct perf_event_header header = perf_ring_header(ring);
	uint32_t ids[4];
	bool useful = true;

	perf_ring_copy_word(ring, header.size - 16, ids);
	record->pid = ids[0];
	record->tid = ids[1];
	switch (header.type) {
	case PERF_RECORD_SWITCH:
		record->what = !(header.misc & PERF_RECORD_MISC_SWITCH_OUT) ? HAPPENED_SWITCH_IN
			       : header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT
				       ? HAPPENED_PREEMPTION
				       : HAPPENED_BLOCK;
		break;
	case PERF_RECORD_FORK:
		record->what = HAPPENED_FORK;
		perf_ring_copy_word(ring, 8, &ids[0]);  // pid, ppid
		perf_ring_copy_word(ring, 16, &ids[2]); // tid, ptid
		record->other_pid = ids[0];
		record->other_tid = ids[2];
		break;
	case PERF_RECORD_COMM:
		record->what =
			header.misc & PERF_RECORD_MISC_COMM_EXEC ? HAPPENED_EXEC : HAPPENED_RENAME;
		perf_ring_copy_word(ring, 8, ids);
		record->other_tid = ids[1];
		// A short name ends in the first word.
		perf_ring_copy_word(ring, 16, record->name);
		perf_ring_copy_word(ring, 24, record->name + 8);
		record->name[THREAD_NAME_SIZE - 1] = '\0';
		break;
	case PERF_RECORD_MMAP:
		record->what = HAPPENED_MAPPING;
		break;
	case PERF_RECORD_EXIT:
		record->what = HAPPENED_EXIT;
		break;
	case PERF_RECORD_LOST:
		record->what = HAPPENED_LOSS;
		perf_ring_copy_word(ring, 16, &record->lost);
		break;
	default:
		useful = false;
	}
	ring->tail += header.size;
	return useful;
}

// The kernel tells of a loss only with the CPU's next record, which may be long in coming.
static void look_at_head(const struct buffers *buffers, struct buffer *buffer)
{
	struct perf_ring *ring = &buffer->ring;

	perf_ring_look(ring);
	if (!buffer->full_at && ring->head - ring->released > buffers->size - RECORD_ROOM)
		buffer->full_at = ring->head;
}

/*
 * Whatever led to a record was written before its time, so the heads that we read after the clock
 * hold all that the records up to then depend on. One that was stamped but not yet written comes
 * with the next call, and gets the watermark's time.
 */
void buffers_deliver(struct buffers *buffers, uint64_t limit, task_record_consumer *consume,
		     void *context)
{
	turn_heap *heap = &buffers->heap;
	uint64_t now = monotonic_ns();

	limit = MIN(limit, now);
	heap->count = 0;
	vector_each (buffer, &buffers->cpus) {
		look_at_head(buffers, buffer);
		if (perf_ring_next_time(&buffer->ring) <= limit)
			heap_push(heap, (struct turn){ perf_ring_next_time(&buffer->ring),
						       buffer - buffers->cpus.items });
	}
	while (heap->count && heap->items[0].time <= limit) {
		size_t index = heap->items[0].index;
		struct buffer *buffer = &buffers->cpus.items[index];
		struct task_record record = { .cpu = buffer->cpu };

		record.time = buffers->watermark = MAX(buffers->watermark, heap->items[0].time);
		if (likely(take_record(&buffer->ring, &record)))
			consume(context, &record);
		if (unlikely(buffer->ring.tail == buffer->full_at)) {
			buffer->full_at = 0;
			record.what = HAPPENED_OVERFLOW;
			consume(context, &record);
		}
		if (unlikely(buffer->ring.tail - buffer->ring.released >= RELEASE_BYTES))
			perf_ring_give_back(&buffer->ring);
		heap_replace_first(heap,
				   (struct turn){ perf_ring_next_time(&buffer->ring), index });
	}
	vector_each (buffer, &buffers->cpus)
		perf_ring_give_back(&buffer->ring);
	buffers->watermark = MAX(buffers->watermark, limit);
}

void buffers_close(struct buffers *buffers)
{
	unmap_all(buffers);
	vector_each (buffer, &buffers->cpus)
		*vector_add(&buffers->attached) = buffer->fd;

	int release = buffers->attached.count
			      ? linger_start(buffers->attached.items, buffers->attached.count)
			      : -1;

	detach_from(buffers, 0);
	close_cleanup(&release);
	free(buffers->cpus.items);
	free(buffers->attached.items);
	free(buffers->heap.items);
	*buffers = (struct buffers){ 0 };
}
