// SPDX-License-Identifier: GPL-2.0-or-later
// An executable or a library: its functions' names and its rules for unwinding. It is untrusted, so
// it is parsed in the sandbox, and we keep what we have been told.
#pragma once

#include <stdbool.h>

#include "symbols/rules.h"
#include "symbols/sandbox.h"

struct image;

// What holds for some addresses in a row.
struct stretch {
	uint64_t first, last;
	const char *function;      // demangled, or NULL
	const struct rules *rules; // or NULL
};

// For a sandbox that runs reader_serve().
struct image *image_create(struct sandbox *sandbox);

/*
 * Takes `fd` over; -1 stands for the vDSO. `root` is the folder under which its debug file is
 * looked for, and `path` its own place there. False if it is no ELF file of this machine's kind, or
 * if `build_id` is given and is not its own.
 */
bool image_load(struct image *image, int fd, int root, const char *path, const char *build_id);

// True once, when the sandbox has lost it through no fault of its own. It can then be loaded again.
bool image_take_loss(struct image *image);

// The address that the file's own tables use for an offset into it; false if it loads nowhere.
bool image_address(const struct image *image, uint64_t offset, uint64_t *address);

// NULL if we have not been told. It lasts until image_trim().
const struct stretch *image_recall(const struct image *image, uint64_t address);

// For an address that is not recalled. NULL if the file is not loaded, or proves to be bad.
const struct stretch *image_look_up(struct image *image, uint64_t address);

// Forgets what it has been told, if that has grown large.
void image_trim(struct image *image);

// Accepts NULL.
void image_destroy(struct image *image);
