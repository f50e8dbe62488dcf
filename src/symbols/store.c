// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/store.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "symbols/files.h"

// Together they leave room under the usual limit of 1024 descriptors.
#define FOLDER_LIMIT 128
#define HELD_FILE_LIMIT 256
// A program that has just run is likely to run again, and reading it is dear.
#define SWEEPS_KEPT 8

struct file *store_file(struct store *store, const struct code_mapping *mapping)
{
	bool is_anonymous = mapping->path[0] != '/' || mapping->path[1] == '/';

	if (is_anonymous && strcmp(mapping->path, "[vdso]") != 0)
		return NULL;

	AUTO_FREE char *key = xasprintf("%" PRIx64 ":%" PRIx64 ":%" PRIx64 ":%s %s",
					mapping->device, mapping->inode, mapping->generation,
					mapping->build_id ?: "", mapping->path);
	const char *name = basename(mapping->path);
	struct file *file;

	HASH_FIND_STR(store->files, key, file);
	if (file) {
		file->unused_sweeps = 0;
		return file;
	}
	file = xcalloc(1, sizeof(*file));
	file->key = TAKE(key);
	file->path = strchr(file->key, ' ') + 1;
	file->inode = mapping->inode;
	file->generation = mapping->generation;
	file->build_id = mapping->build_id ? xstrdup(mapping->build_id) : NULL;
	file->label = name[0] == '[' ? xstrdup(name) : xasprintf("[%s]", name);
	file->held = -1;
	HASH_ADD_KEYPTR(hh, store->files, file->key, strlen(file->key), file);
	return file;
}

bool store_retire_if_rewritten(struct store *store, struct file *file, int root)
{
	const char *path = root < 0 ? file->path : file->path + 1;
	struct statx status;

	// It asks no server: we are between two drains.
	if (!file->written.tv_sec ||
	    statx(root, path, AT_STATX_DONT_SYNC, STATX_INO | STATX_MTIME, &status) ||
	    status.stx_ino != file->inode ||
	    (status.stx_mtime.tv_sec == file->written.tv_sec &&
	     status.stx_mtime.tv_nsec == file->written.tv_nsec))
		return false;
	HASH_DEL(store->files, file);
	file->key[0] = '-';
	HASH_ADD_KEYPTR(hh, store->files, file->key, strlen(file->key), file);
	return true;
}

int store_keep_folder(struct store *store, int handle)
{
	AUTO_CLOSE int fd = handle;
	struct statx status;

	if (fd < 0 || statx(fd, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &status))
		return -1;
	for (size_t i = 0; i < store->folders.count; i++) {
		const struct folder *folder = &store->folders.items[i];

		if (folder->mount == status.stx_mnt_id && folder->inode == status.stx_ino)
			return folder->fd;
	}
	if (store->folders.count == FOLDER_LIMIT)
		return -1;
	*vector_add(&store->folders) =
		(struct folder){ status.stx_mnt_id, status.stx_ino, .fd = take_fd(&fd) };
	return handle;
}

void store_use_folder(struct store *store, int fd)
{
	vector_each (folder, &store->folders)
		folder->is_used |= folder->fd == fd;
}

// -1 unless the descriptor is for the file that was mapped, and not one that has taken its place.
static int keep_if_same(int fd, const struct file *file)
{
	AUTO_CLOSE int opened = fd;
	struct stat status;
	long generation = 0; // some file systems write an int, and some a long

	if (fd < 0 || fstat(fd, &status) || status.st_ino != file->inode)
		return -1;
	// A file that is built again often gets the same inode.
	if (file->generation && !ioctl(fd, FS_IOC_GETVERSION, &generation) &&
	    (uint32_t)generation != (uint32_t)file->generation)
		return -1;
	return take_fd(&opened);
}

// While the process lives, the first reaches even a file that has been deleted.
static int open_through(const struct file *file, const struct sighting *where, int root)
{
	AUTO_FREE char *link = xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, where->pid,
					 where->start, where->end);
	AUTO_CLOSE int handle = open(link, O_PATH | O_CLOEXEC);
	int fd = keep_if_same(open_regular(handle), file);

	return fd >= 0 ? fd : keep_if_same(open_within(root, file->path), file);
}

void store_secure(struct store *store, struct file *file, const struct sighting *where)
{
	struct stat status;

	if (file->is_secured || file->is_read || !file->inode)
		return;
	file->is_secured = !stat(file->path, &status) && status.st_ino == file->inode;
	if (file->is_secured || store->held_files == HELD_FILE_LIMIT)
		return;
	file->held = open_through(file, where, where->root);
	file->is_secured = file->held >= 0;
	store->held_files += file->is_secured;
}

static bool load(struct store *store, struct file *file, int fd, int root)
{
	file->image = file->image ?: image_create(&store->sandbox);
	return image_load(file->image, fd, root, file->path, file->build_id);
}

void store_read(struct store *store, struct file *file, const struct sighting *where)
{
	struct stat status;

	file->tried_for = where->pid;
	if (file->path[0] != '/') {
		file->is_read = true;
		load(store, file, -1, -1);
		return;
	}

	AUTO_CLOSE int our_root = open("/", O_PATH | O_CLOEXEC);
	int root = where->root >= 0 ? where->root : our_root;

	store->held_files -= file->held >= 0;

	int fd = file->held >= 0 ? take_fd(&file->held) : open_through(file, where, root);

	if (fd < 0)
		fd = keep_if_same(open_within(our_root, file->path), file);
	file->is_read = fd >= 0;
	if (!file->is_read)
		return;
	if (!file->image && !fstat(fd, &status))
		file->written = status.st_mtim;
	load(store, file, fd, root);
}

static bool load_build(struct store *store, struct file *file, int root, const char *path)
{
	int fd = open_within(root, path);

	return fd >= 0 && load(store, file, fd, root);
}

void store_read_recorded(struct store *store, struct file *file, time_t recorded_by)
{
	AUTO_CLOSE int root = open("/", O_PATH | O_CLOEXEC);
	const char *id = file->build_id;
	struct stat status;

	file->is_read = true;
	if (id) {
		// perf keeps copies there.
		AUTO_FREE char *copy = xasprintf("%s/.debug/.build-id/%.2s/%s/elf",
						 getenv("HOME") ?: "", id, id + 2);

		if (!load_build(store, file, root, file->path))
			load_build(store, file, root, copy);
		return;
	}

	AUTO_CLOSE int fd = keep_if_same(open_within(root, file->path), file);

	if (fd >= 0 && !fstat(fd, &status) && status.st_ctime <= recorded_by)
		load(store, file, take_fd(&fd), root);
}

static void release_file(struct store *store, struct file *file)
{
	store->held_files -= file->held >= 0;
	image_destroy(file->image);
	close_cleanup(&file->held);
	free(file->build_id);
	free(file->label);
	free(file->key);
}

// Besides memory, what we hold open keeps a dead container's file system from being freed.
void store_sweep(struct store *store)
{
	struct file *file, *next;
	size_t kept = 0;

	HASH_ITER (hh, store->files, file, next) {
		if (file->image)
			image_trim(file->image);
		if (file->unused_sweeps++ < (file->image ? SWEEPS_KEPT : 1))
			continue;
		// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow uthash
		HASH_DEL(store->files, file);
		release_file(store, file);
		free(file);
	}
	vector_each (folder, &store->folders) {
		if (folder->is_used) {
			folder->is_used = false;
			store->folders.items[kept++] = *folder;
		} else {
			close(folder->fd);
		}
	}
	store->folders.count = kept;
}

void store_release(struct store *store)
{
	sandbox_stop(&store->sandbox);
	for (struct file *file = store->files; file; file = file->hh.next)
		release_file(store, file);
	HASH_FREE_ALL(store->files);
	vector_each (folder, &store->folders)
		close(folder->fd);
	free(store->folders.items);
}
