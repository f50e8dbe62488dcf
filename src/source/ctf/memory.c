// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/ctf/memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "base/heap_limit.h"
#include "base/text_file.h"
#include "source/ctf/files.h"

#define HEAP_LIMIT (UINT64_C(1) << 30)

void ctf_set_limits(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
	limit_heap_growth(HEAP_LIMIT);
}

static bool is_stream_file(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	uint8_t head[CTF_MAGIC_SIZE];

	return fd >= 0 && read(fd, head, sizeof(head)) == sizeof(head) &&
	       ctf_is_stream(head, sizeof(head));
}

void ctf_drop_read_pages(void)
{
	AUTO_FREE char *maps = read_text_file("/proc/self/maps");

	for (char *rest = maps; rest;) {
		const char *line = strsep(&rest, "\n"), *path = strchr(line, '/');
		void *start, *end;

		if (path && strstr(line, " r--p ") && is_stream_file(path) &&
		    sscanf(line, "%p-%p", &start, &end) == 2)
			madvise(start, (char *)end - (char *)start, MADV_DONTNEED);
	}
}
