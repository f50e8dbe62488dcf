// SPDX-License-Identifier: GPL-2.0-or-later
// Writes small ELF files, with one function that fills their first page.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MADE_CODE_SIZE 4096

struct made_program {
	const char *function; // or NULL
	const char *debug_link;
	uint8_t instructions[32]; // of its unwind table, after the usual ones
	uint64_t note_size;       // of each of many note sections, which all lie in one hole
	uint64_t strings_size;    // that its string table claims, if not 0
};

// Into the same inode, if the file exists.
void write_program(const char *path, const struct made_program *program);
