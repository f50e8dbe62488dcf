// SPDX-License-Identifier: GPL-2.0-or-later
// Turns a thread's registers and a copy of its stack into the names of its callers.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// The kernel's pt_regs begin with these, on both architectures.
#define USER_REGISTER_COUNT 34

struct user_thread {
	pid_t pid;
	uint64_t registers[USER_REGISTER_COUNT];
	// False if that word of its memory is not at hand.
	bool (*read)(void *context, uint64_t address, uint64_t *word);
	void *context;
};

// Executable memory. `path` is as /proc/PID/maps gives it.
struct code_mapping {
	uint64_t start, end, offset;
	uint64_t device, inode;
	const char *path;
	uint64_t generation;  // of the inode, or 0
	const char *build_id; // in hex and at least a byte long, or NULL
};

struct symbols;

struct symbols_options {
	bool follows_everyone; // else those that are preloaded, and their descendants
	// Not 0 for another tracer's file, which was written by then. Its processes are not ours to
	// look up.
	time_t recorded_by;
	// For such a file's mappings that came without one; asked when a stack first leads there.
	const char *(*find_build_id)(const void *context, const char *path);
	const void *context;
};

// Programs' files are parsed by a child process. For a live source it starts now.
struct symbols *symbols_create(const struct symbols_options *options);

// What that child has used.
uint64_t symbols_cpu_time(const struct symbols *symbols);

// What processes have mapped, in time order. One that we were not told of is looked up in /proc.
void symbols_preload(struct symbols *symbols, pid_t pid);
void symbols_fork(struct symbols *symbols, pid_t parent, pid_t child);
void symbols_exec(struct symbols *symbols, pid_t pid);
void symbols_map(struct symbols *symbols, pid_t pid, const struct code_mapping *mapping);
void symbols_exit(struct symbols *symbols, pid_t pid);  // of its leader
void symbols_forget_processes(struct symbols *symbols); // after some of that was lost

// For a live source, every few seconds: forgets the processes that had gone by the last call, and
// the files and folders that no process has had for some time.
void symbols_tidy(struct symbols *symbols);

#define FRAME_UNKNOWN "[unknown]"
#define FRAME_TRUNCATED "[truncated]"

struct user_frame {
	const char *name;
	const char *file; // its path, or ""
};

/*
 * Innermost first; returns how many. A function without a symbol is named by its file, as
 * "[libfoo.so]". The last is FRAME_TRUNCATED if we did not reach the outermost. The names last
 * until the next call.
 */
size_t symbols_unwind(struct symbols *symbols, const struct user_thread *thread,
		      struct user_frame *names, size_t limit);

// One frame. It is FRAME_TRUNCATED if the process has no code there.
struct user_frame symbols_name(struct symbols *symbols, pid_t pid, uint64_t address);

void symbols_destroy(struct symbols *symbols);
