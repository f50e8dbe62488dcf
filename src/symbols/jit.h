// SPDX-License-Identifier: GPL-2.0-or-later
// The names that a just-in-time compiler lists in /tmp/perf-PID.map.
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "symbols/table.h"

// A zeroed one has read nothing.
struct jit_map {
	struct symbol_table table;
	pid_t pid;
	pid_t own_pid; // as the process knows it; 0 until it is opened
	uid_t user;
	uint64_t started; // on CLOCK_BOOTTIME
	int folder;
	ino_t inode;
	off_t read_up_to;
	uint64_t next_look;
	size_t *shared_bytes; // the sizes of all maps, which have a limit together; or NULL
	size_t counted_bytes; // its own part of that
};

// While the process lives. `folder` is its /tmp, and is borrowed.
void jit_map_open(struct jit_map *map, pid_t pid, int folder);

// Looks for new lines, unless it has just done so or the file may be anyone's but that process's.
// The names that were found before may be freed.
void jit_map_refresh(struct jit_map *map);

// NULL if the address is not listed.
const char *jit_map_find(struct jit_map *map, uint64_t address);

// Takes in the whole lines that it has not seen yet.
void jit_map_read(struct jit_map *map, FILE *file);

void jit_map_release(struct jit_map *map);
