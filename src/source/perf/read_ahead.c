// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/perf/read_ahead.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

#include "base/alloc.h"
#include "base/cleanup.h"

#define CHUNK_SIZE (512 * 1024)
#define CHUNK_COUNT 6
#define CHUNKS_IN_USE 2

struct chunk {
	ssize_t size; // or a negative errno
	uint8_t bytes[READ_AHEAD_MARGIN + CHUNK_SIZE];
};

struct read_ahead {
	int fd;
	uint64_t offset, left;
	pthread_t thread;
	sem_t room, filled;
	_Atomic bool must_stop;
	size_t taken;
	struct chunk chunks[CHUNK_COUNT];
};

static void *fill_chunks(void *context)
{
	struct read_ahead *ahead = context;

	for (size_t number = 0;; number++) {
		struct chunk *chunk = &ahead->chunks[number % CHUNK_COUNT];

		TEMP_FAILURE_RETRY(sem_wait(&ahead->room));
		if (ahead->must_stop)
			return NULL;

		ssize_t size =
			TEMP_FAILURE_RETRY(pread(ahead->fd, chunk->bytes + READ_AHEAD_MARGIN,
						 MIN(ahead->left, CHUNK_SIZE), ahead->offset));

		chunk->size = size < 0 ? -errno : size;
		ahead->offset += MAX(size, 0);
		ahead->left -= MAX(size, 0);
		sem_post(&ahead->filled);
	}
}

struct read_ahead *read_ahead_start(int fd, uint64_t offset, uint64_t size)
{
	AUTO_FREE struct read_ahead *ahead = xcalloc(1, sizeof(*ahead));

	ahead->fd = fd;
	ahead->offset = offset;
	ahead->left = size;
	sem_init(&ahead->room, false, CHUNK_COUNT - CHUNKS_IN_USE);
	sem_init(&ahead->filled, false, 0);
	errno = pthread_create(&ahead->thread, NULL, fill_chunks, ahead);
	return errno ? NULL : TAKE(ahead);
}

void read_ahead_stop(struct read_ahead *ahead)
{
	if (!ahead)
		return;
	ahead->must_stop = true;
	sem_post(&ahead->room);
	pthread_join(ahead->thread, NULL);
	free(ahead);
}

ssize_t read_ahead_next(struct read_ahead *ahead, uint8_t **chunk)
{
	struct chunk *next = &ahead->chunks[ahead->taken++ % CHUNK_COUNT];

	sem_post(&ahead->room);
	TEMP_FAILURE_RETRY(sem_wait(&ahead->filled));
	*chunk = next->bytes + READ_AHEAD_MARGIN;
	if (next->size < 0)
		errno = (int)-next->size;
	return MAX(next->size, -1);
}
