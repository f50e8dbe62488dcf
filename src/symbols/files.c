// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "base/alloc.h"
#include "base/cleanup.h"

// Its files pass for regular ones, but reading /proc/kmsg, for one, takes the messages away.
static bool is_the_kernels(int handle)
{
	struct statfs system;

	return fstatfs(handle, &system) || system.f_type == PROC_SUPER_MAGIC ||
	       system.f_type == SYSFS_MAGIC || system.f_type == DEBUGFS_MAGIC ||
	       system.f_type == TRACEFS_MAGIC;
}

int open_regular(int handle)
{
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", handle);
	struct stat status;

	// Merely opening a device or a FIFO can have effects, or hang.
	if (handle < 0 || fstat(handle, &status) || !S_ISREG(status.st_mode) || !status.st_size ||
	    is_the_kernels(handle))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int handle_within(int root, const char *path)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};

	return (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
}

int open_within(int root, const char *path)
{
	AUTO_CLOSE int handle = handle_within(root, path);

	return open_regular(handle);
}
