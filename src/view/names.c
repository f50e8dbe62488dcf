// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/names.h"

#include <seccomp.h>

const char *part_name(enum span_kind kind)
{
	static const char *const names[THREAD_PART_COUNT] = {
		[SPAN_RUNNING] = "running",
		[SPAN_HARDIRQ] = "hardirq",
		[SPAN_SOFTIRQ] = "softirq",
		[SPAN_WAKEUP_WAIT] = "wakeup_wait",
		[SPAN_PREEMPT_WAIT] = "preempt_wait",
		[SPAN_THROTTLED] = "throttled",
		[SPAN_SLEEP] = "sleep",
		[SPAN_IO] = "io",
		[SPAN_UNINTERRUPTIBLE] = "uninterruptible",
		[SPAN_STOPPED] = "stopped",
		[SPAN_UNKNOWN] = "unknown",
	};

	return names[kind];
}

char *syscall_name(const struct source *source, int32_t syscall)
{
	const char *machine = source_text(source, FACT_ARCHITECTURE);
	uint32_t architecture = machine ? seccomp_arch_resolve_name(machine) : 0;

	// To libseccomp, architecture 0 is the one that we run on.
	return architecture && syscall >= 0
		       ? seccomp_syscall_resolve_num_arch(architecture, syscall)
		       : NULL;
}
