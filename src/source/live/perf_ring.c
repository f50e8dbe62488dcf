// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/perf_ring.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int perf_open(struct perf_event_attr attributes, pid_t tid, unsigned cpu)
{
	attributes.size = sizeof(attributes);

	long fd = syscall(SYS_perf_event_open, &attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

int perf_open_listener(struct perf_event_attr attributes, pid_t tid, unsigned cpu)
{
	attributes.type = PERF_TYPE_SOFTWARE;
	attributes.config = PERF_COUNT_SW_DUMMY;
	attributes.task = attributes.comm = attributes.comm_exec = attributes.mmap = 1;
	attributes.sample_type |= PERF_SAMPLE_TIME;
	attributes.sample_id_all = 1;
	attributes.use_clockid = 1;
	attributes.clockid = CLOCK_MONOTONIC;
	// We drain on a timer, and a wake-up would interrupt the thread.
	attributes.watermark = 1;
	attributes.wakeup_watermark = INT32_MAX;
	return perf_open(attributes, tid, cpu);
}

int perf_ring_map(struct perf_ring *ring, int fd, size_t size)
{
	uint8_t *memory =
		mmap(NULL, getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return -errno;
	*ring = (struct perf_ring){ .page = (struct perf_event_mmap_page *)memory,
				    .data = memory + getpagesize(),
				    .size = size };
	return 0;
}

void perf_ring_unmap(struct perf_ring *ring)
{
	if (ring->page)
		munmap(ring->page, getpagesize() + ring->size);
	*ring = (struct perf_ring){ 0 };
}
