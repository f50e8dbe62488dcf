// SPDX-License-Identifier: GPL-2.0-or-later
// For the small programs that tests record.
#pragma once

#include <err.h>
#include <sched.h>

static inline int must(long result)
{
	if (result < 0)
		err(1, "a system call failed");
	return (int)result;
}

static inline void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	must(sched_setaffinity(0, sizeof(set), &set));
}
