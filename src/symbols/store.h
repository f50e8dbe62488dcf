// SPDX-License-Identifier: GPL-2.0-or-later
// The files that processes map: how to reach each, even when its process or container has gone.
#pragma once

#include "base/hash.h"
#include "base/vector.h"
#include "symbols/image.h"
#include "symbols/symbols.h"

// It is read when a stack first leads into it.
struct file {
	UT_hash_handle hh;
	char *key; // its identity, and then its path
	const char *path;
	uint64_t inode, generation;
	char *build_id;
	char *label;
	int held; // -1 unless it would be out of reach without its process
	bool is_secured, is_read;
	pid_t tried_for; // another process may lead us to a file that this one did not
	struct image *image;
	struct timespec written; // when it last was, by the time that we read it from a process
	unsigned unused_sweeps;  // zero it before each sweep for as long as it is in use
};

struct folder {
	uint64_t mount, inode;
	int fd;
	bool is_used;
};

// A zeroed one is empty, and needs only its sandbox's server.
struct store {
	struct sandbox sandbox;
	struct file *files;
	VECTOR(struct folder) folders;
	unsigned held_files;
};

// NULL for anonymous memory.
struct file *store_file(struct store *store, const struct code_mapping *mapping);

// For a file that is mapped once more: cp, for one, puts a new program into the old inode. If so,
// those that have it keep it, and store_file() gives a new one. `root` is the process's, or -1.
bool store_retire_if_rewritten(struct store *store, struct file *file, int root);

// Takes a handle over, and returns one for the same folder that lasts until a sweep; or -1.
int store_keep_folder(struct store *store, int handle);
// Lets such a handle outlast the next sweep.
void store_use_folder(struct store *store, int fd);

// Drops the folders that are not in use, and the files that have not been for some sweeps.
void store_sweep(struct store *store);

// Where a process has a file. `root` is the process's, or -1.
struct sighting {
	pid_t pid;
	int root;
	uint64_t start, end;
};

// Holds the file open if we could not find it by its path.
void store_secure(struct store *store, struct file *file, const struct sighting *where);

void store_read(struct store *store, struct file *file, const struct sighting *where);

// For another tracer's recording: only a file that is surely the same is read.
void store_read_recorded(struct store *store, struct file *file, time_t recorded_by);

void store_release(struct store *store);
