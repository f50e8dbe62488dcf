// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/write.h"

// What we leave free for everyone else: this much, or a twentieth of a small file system.
#define RESERVE_BYTES (UINT64_C(1) << 30)
#define RESERVE_FRACTION 20

// Traces are large, and /tmp is often memory.
static const char *scratch_root(void)
{
	const char *chosen = secure_getenv("TMPDIR");

	if (chosen && *chosen)
		return chosen;
	return access("/var/tmp", W_OK) ? "/tmp" : "/var/tmp";
}

static int fail_to_write(struct error *error)
{
	return fail_errno(error, "cannot keep temporary data in %s (TMPDIR names another folder)",
			  scratch_root());
}

int scratch_file(struct error *error)
{
	// Where it never has a name, no kill can leave it behind.
	int fd = open(scratch_root(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	if (fd >= 0)
		return fd;

	AUTO_FREE char *path = xasprintf("%s/alltime.XXXXXX", scratch_root());

	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		return fail_to_write(error);
	unlink(path);
	return fd;
}

int scratch_write(int fd, const void *bytes, size_t size, struct error *error)
{
	struct statvfs disk;

	if (!fstatvfs(fd, &disk) && disk.f_blocks) {
		uint64_t total = (uint64_t)disk.f_blocks * disk.f_frsize;
		uint64_t reserve = MIN(RESERVE_BYTES, total / RESERVE_FRACTION);

		if ((uint64_t)disk.f_bavail * disk.f_frsize < reserve + size)
			return fail(
				error, ENOSPC,
				"temporary data would nearly fill %s; set TMPDIR to a folder with more room",
				scratch_root());
	}
	errno = -write_all(fd, bytes, size);
	return errno ? fail_to_write(error) : 0;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
			UNUSED struct FTW *place)
{
	remove(path);
	return 0;
}

// The pipe closes when its owner ends, even by SIGKILL, which no handler of ours could see.
static _Noreturn void run_janitor(const char *path, const int leash[2])
{
	char byte;

	close(leash[1]);
	setsid();
	if (!TEMP_FAILURE_RETRY(read(leash[0], &byte, 1)))
		nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	_exit(EXIT_SUCCESS);
}

static int start_janitor(struct scratch_folder *folder, const char *path, struct error *error)
{
	int leash[2];

	if (pipe2(leash, O_CLOEXEC))
		return fail_errno(error, "cannot make a pipe");
	folder->leash = leash[1];
	folder->janitor = fork();
	if (!folder->janitor)
		run_janitor(path, leash);

	int result = folder->janitor < 0 ? fail_errno(error, "cannot start a process") : 0;

	close(leash[0]);
	if (result)
		close(leash[1]);
	return result;
}

int scratch_folder_create(struct scratch_folder *folder, struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s/alltime.XXXXXX", scratch_root());
	sigset_t all, before;
	int result;

	// Nothing may end us before the janitor exists, and it keeps this mask.
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	if (!mkdtemp(path))
		result = fail_to_write(error);
	else if ((result = start_janitor(folder, path, error)))
		rmdir(path);
	else
		folder->path = TAKE(path);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return result;
}

void scratch_folder_remove(struct scratch_folder *folder)
{
	if (!folder->path)
		return;
	close(folder->leash);
	TEMP_FAILURE_RETRY(waitpid(folder->janitor, NULL, 0));
	free(TAKE(folder->path));
}
