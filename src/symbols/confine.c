// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "base/cleanup.h"
#include "base/heap_limit.h"
#include "base/macros.h"
#include "base/privilege.h"
#include "base/text_file.h"
#include "base/write.h"

// A kernel without seccomp leaves the child with its user's access to files.
static void refuse_system_calls(void)
{
	static const int allowed[] = {
		SCMP_SYS(recvmsg),     SCMP_SYS(sendto),     SCMP_SYS(setitimer),
		SCMP_SYS(getrusage),   SCMP_SYS(pread64),    SCMP_SYS(close),
		SCMP_SYS(fstat),       SCMP_SYS(newfstatat), SCMP_SYS(brk),
		SCMP_SYS(mmap),        SCMP_SYS(mremap),     SCMP_SYS(munmap),
		SCMP_SYS(mprotect),    SCMP_SYS(madvise),    SCMP_SYS(sysinfo),
		SCMP_SYS(futex),       SCMP_SYS(exit),       SCMP_SYS(exit_group),
		SCMP_SYS(sigaltstack),
	};
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));

	for (size_t i = 0; i < ARRAY_SIZE(allowed); i++)
		seccomp_rule_add(filter, SCMP_ACT_ALLOW, allowed[i], 0);
	seccomp_load(filter);
	seccomp_release(filter);
}

// Such as the recorder's rings.
static void unmap_shared_memory(void)
{
	AUTO_FREE char *maps = read_text_file("/proc/self/maps");

	for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
		uintptr_t start = strtoull(line, &line, 16);
		uintptr_t end = *line ? strtoull(line + 1, &line, 16) : start;

		if (!strncmp(line, " rw-s", strlen(" rw-s")))
			munmap((void *)start, end - start); // NOLINT(performance-no-int-to-ptr)
	}
}

static void limit_memory(uint64_t bytes)
{
	AUTO_CLOSE int badness = open("/proc/self/oom_score_adj", O_WRONLY);

	// If the machine runs out first, we are the one to go.
	write_all(badness, "1000", strlen("1000"));
	limit_heap_growth(bytes);
}

// Ctrl-C is for the parent, which still has stacks to name after it.
static void set_signals(void)
{
	static const int fatal[] = { SIGPROF, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT };
	sigset_t blocked;

	sigfillset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++) {
		signal(fatal[i], SIG_DFL);
		sigdelset(&blocked, fatal[i]);
	}
	sigprocmask(SIG_SETMASK, &blocked, NULL);
}

void confine(pid_t parent, int socket, uint64_t memory)
{
	set_signals();
	if (dup2(socket, 0) < 0)
		_exit(EXIT_FAILURE);
	closefrom(1);
	unmap_shared_memory();
	limit_memory(memory);
	if (privilege_clear() || prctl(PR_SET_DUMPABLE, 0) || prctl(PR_SET_PDEATHSIG, SIGKILL) ||
	    getppid() != parent)
		_exit(EXIT_FAILURE);
	refuse_system_calls();
}
