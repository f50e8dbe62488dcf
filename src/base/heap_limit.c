// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/heap_limit.h"

#include <string.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "base/macros.h"
#include "base/text_file.h"

void limit_heap_growth(uint64_t bytes)
{
	AUTO_FREE char *status = read_text_file("/proc/self/status");
	const char *in_use = status ? strstr(status, "\nVmData:") : NULL;
	struct rlimit limit;

	if (!in_use || getrlimit(RLIMIT_DATA, &limit))
		return;

	uint64_t kilobytes = strtoull(in_use + strlen("\nVmData:"), NULL, 10);

	limit.rlim_cur = MIN(limit.rlim_cur, kilobytes * 1024 + bytes);
	setrlimit(RLIMIT_DATA, &limit);
}
