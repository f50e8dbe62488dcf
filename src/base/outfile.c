// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/safepath.h"

#define EXISTING (O_WRONLY | O_NOCTTY | O_CLOEXEC)

struct outfile {
	char *path;
	enum outfile_kind kind;
	struct place place;
	int fd;
	char *draft; // the file's name in the place's directory until it is committed, or NULL
	bool draft_is_linked; // else it has no name at all yet, and vanishes if we are killed
};

static char *descriptor_path(int fd)
{
	return xasprintf("/proc/self/fd/%d", fd);
}

static bool is_same_file(int fd, const struct stat *other)
{
	struct stat status;

	return !fstat(fd, &status) && status.st_dev == other->st_dev &&
	       status.st_ino == other->st_ino && status.st_mode == other->st_mode;
}

// A descriptor of our own is shared, not opened anew: others may write at its position too.
static int open_descriptor(const struct place *place)
{
	int fd = strtol(place->name, NULL, 10);

	if (is_same_file(fd, &place->status))
		return fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return openat(place->directory, place->name, EXISTING | O_APPEND);
}

// For what is not ours to replace: a device, a FIFO, or what a descriptor has open.
static int open_existing(struct outfile *file, struct error *error)
{
	const struct place *place = &file->place;

	if (!place->is_descriptor && S_ISFIFO(place->status.st_mode) &&
	    is_a_strangers(&place->status))
		return fail(error, EACCES,
			    "cannot write %s: it is a FIFO of user %u, who could read it",
			    file->path, place->status.st_uid);
	file->fd = place->is_descriptor
			   ? open_descriptor(place)
			   : openat(place->directory, place->name, EXISTING | O_NOFOLLOW);
	if (file->fd < 0)
		return fail_errno(error, "cannot write %s", file->path);
	if (!is_same_file(file->fd, &place->status))
		return fail(error, EBUSY, "cannot write %s: it changed while it was opened",
			    file->path);
	return 0;
}

// Not every file system has files without names, and giving them one takes /proc.
static int create_draft(struct outfile *file, mode_t mode)
{
	int directory = file->place.directory, flags = O_RDWR | O_CLOEXEC;
	int fd = access("/proc/self/fd", X_OK) ? -1
					       : openat(directory, ".", flags | O_TMPFILE, mode);

	if (fd < 0) {
		fd = openat(directory, file->draft, flags | O_CREAT | O_EXCL, mode);
		file->draft_is_linked = fd >= 0;
	}
	return fd;
}

// Such as FAT, or NFS where it takes root for nobody: the file is the best that they can hold.
static bool is_beyond_the_filesystem(int code)
{
	return code == EPERM || code == EINVAL || code == ENOTSUP || code == ENOSYS;
}

static int open_new(struct outfile *file, struct error *error)
{
	const struct place *place = &file->place;
	mode_t mode = file->kind == OUTFILE_REPORT   ? 0666
		      : file->kind == OUTFILE_PUBLIC ? 0644
						     : 0600;
	uint64_t unique;
	uid_t user;
	gid_t group;

	if (place->exists && file->kind == OUTFILE_REPORT) {
		if (faccessat(place->directory, place->name, W_OK, AT_EACCESS))
			return fail_errno(error, "cannot write %s", file->path);
		mode &= place->status.st_mode;
	}
	if (getrandom(&unique, sizeof(unique), 0) < 0)
		return fail_errno(error, "cannot create %s", file->path);
	file->draft = xasprintf(".alltime-%016" PRIx64, unique);
	file->fd = create_draft(file, mode);
	if (file->fd < 0)
		return fail_errno(error, "cannot create %s", file->path);
	if (file->kind != OUTFILE_REPORT && fchmod(file->fd, mode) &&
	    !is_beyond_the_filesystem(errno))
		return fail_errno(error, "cannot set the mode of %s", file->path);
	if (sudo_caller(&user, &group) && fchown(file->fd, user, group) &&
	    !is_beyond_the_filesystem(errno))
		return fail_errno(error, "cannot give %s to user %u", file->path, user);
	return 0;
}

// Only the folder is looked up, so that no link in the file's place is ever followed.
static int find_vacancy(struct place *place, const char *path, struct error *error)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	AUTO_FREE char *folder = xasprintf("%.*s.", (int)(name - path), path);
	int status = place_find(place, folder, error);

	if (name != path && (status == -ENOENT || status == -ENOTDIR))
		return fail(error, -status, "cannot create %s: there is no folder %.*s", path,
			    (int)(name - path), path);
	if (status)
		return status;
	free(place->name);
	place->name = xstrdup(name);
	place->exists = false;
	if (!fstatat(place->directory, name, &place->status, AT_SYMLINK_NOFOLLOW))
		errno = EEXIST;
	return errno == ENOENT ? 0 : fail_errno(error, "cannot create %s", path);
}

int outfile_open(struct outfile **opened, const char *path, enum outfile_kind kind,
		 struct error *error)
{
	struct outfile *file = xcalloc(1, sizeof(*file));
	const struct place *place = &file->place;

	*file = (struct outfile){ .path = xstrdup(path), .kind = kind, .fd = -1 };

	int status = kind == OUTFILE_NEW_RECORDING ? find_vacancy(&file->place, path, error)
						   : place_find(&file->place, path, error);

	if (!status) {
		bool is_special =
			place->exists && (place->is_descriptor || !S_ISREG(place->status.st_mode));

		status = is_special ? open_existing(file, error) : open_new(file, error);
	}
	if (status)
		outfile_close(file);
	else
		*opened = file;
	return status;
}

int outfile_fd(const struct outfile *file)
{
	return file->fd;
}

static bool holds_special_file(int directory, const char *name)
{
	struct stat status;

	return !fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) &&
	       !S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode);
}

static int keep_as_old(const struct outfile *file, struct error *error)
{
	const struct place *place = &file->place;
	AUTO_FREE char *old = xasprintf("%s.old", place->name);

	if (faccessat(place->directory, place->name, F_OK, 0) && errno == ENOENT)
		return 0;
	if (holds_special_file(place->directory, old))
		return fail(error, EEXIST,
			    "cannot keep the existing %s as %s, which is not a regular file",
			    file->path, old);
	if (renameat(place->directory, place->name, place->directory, old))
		return fail_errno(error, "cannot keep the existing %s as %s", file->path, old);
	return 0;
}

// NFS cannot rename without replacing, and FAT cannot link.
static int take_vacancy(struct outfile *file, struct error *error)
{
	int directory = file->place.directory;
	const char *name = file->place.name;

	if (renameat2(directory, file->draft, directory, name, RENAME_NOREPLACE)) {
		if (errno != EINVAL || linkat(directory, file->draft, directory, name, 0))
			return fail_errno(error, "cannot create %s", file->path);
		unlinkat(directory, file->draft, 0);
	}
	return 0;
}

static int give_own_name(const struct outfile *file)
{
	AUTO_FREE char *self = descriptor_path(file->fd);

	return linkat(AT_FDCWD, self, file->place.directory, file->place.name, AT_SYMLINK_FOLLOW)
		       ? -errno
		       : 0;
}

// The kernel cannot do these two steps in one. Returns an errno.
static int link_and_rename(const char *self, const struct outfile *file)
{
	int directory = file->place.directory;

	if (linkat(AT_FDCWD, self, directory, file->draft, AT_SYMLINK_FOLLOW))
		return errno;
	if (!renameat(directory, file->draft, directory, file->place.name))
		return 0;

	int code = errno;

	unlinkat(directory, file->draft, 0);
	return code;
}

// In a process that a SIGKILL for us, or for our group, does not reach. It borrows our memory, as a
// copy of that can take long.
static int link_and_rename_apart(const char *self, const struct outfile *file)
{
	volatile int code = EINTR;
	// NOLINTBEGIN(*vfork,*Vfork): the child makes only system calls, with all signals blocked
	pid_t child = vfork();

	if (!child) {
		setpgid(0, 0);
		code = link_and_rename(self, file);
		_exit(EXIT_SUCCESS);
	}
	// NOLINTEND(*vfork,*Vfork)
	if (child < 0)
		return link_and_rename(self, file);
	waitpid(child, NULL, 0);
	return code;
}

// A service replaces its file again and again, and would count those processes in what it reports.
static int replace(const struct outfile *file)
{
	AUTO_FREE char *self = descriptor_path(file->fd);
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);

	int code = file->kind == OUTFILE_PUBLIC ? link_and_rename(self, file)
						: link_and_rename_apart(self, file);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return -code;
}

// Only a rename replaces a file, and a kill just before it would leave the draft's name behind. So
// a file without a name gets that one only if its own is taken.
static int take_place(struct outfile *file, struct error *error)
{
	const struct place *place = &file->place;

	if (!file->draft_is_linked) {
		int status = give_own_name(file);

		if (status == -EEXIST && file->kind != OUTFILE_NEW_RECORDING)
			status = replace(file);
		return status ? fail(error, -status, "cannot create %s: %s", file->path,
				     strerror(-status))
			      : 0;
	}
	if (file->kind == OUTFILE_NEW_RECORDING)
		return take_vacancy(file, error);
	if (renameat(place->directory, file->draft, place->directory, place->name))
		return fail_errno(error, "cannot create %s", file->path);
	return 0;
}

int outfile_commit(struct outfile *file, struct error *error)
{
	const struct place *place = &file->place;

	if (!file->draft)
		return 0;
	if (holds_special_file(place->directory, place->name))
		return fail(error, EEXIST, "cannot replace %s: it is no longer a regular file",
			    file->path);

	int status = file->kind == OUTFILE_RECORDING ? keep_as_old(file, error) : 0;

	if (status || (status = take_place(file, error)))
		return status;
	free(TAKE(file->draft));
	return 0;
}

void outfile_rename(struct outfile *file, const char *path)
{
	const char *slash = strrchr(path, '/');

	free(file->path);
	file->path = xstrdup(path);
	free(file->place.name);
	file->place.name = xstrdup(slash ? slash + 1 : path);
}

void outfile_close(struct outfile *file)
{
	if (!file)
		return;
	if (file->draft && file->draft_is_linked)
		unlinkat(file->place.directory, file->draft, 0);
	close_cleanup(&file->fd);
	place_release(&file->place);
	free(file->draft);
	free(file->path);
	free(file);
}
