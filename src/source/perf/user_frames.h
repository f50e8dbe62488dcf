// SPDX-License-Identifier: GPL-2.0-or-later
// The user side of perf's call chains. Only a build with libdw has it.
#pragma once

#include "source/perf/header.h"
#include "symbols/symbols.h"

struct symbols *user_frames_create(const struct input *input, const struct perf_header *header);

// For the records of mappings, execs, forks and exits.
void user_frames_note(struct symbols *symbols, const struct perf_record *record);

// False if the process has no code there: the kernel followed a register that was no frame pointer.
bool user_frames_add(struct symbols *symbols, struct importer *importer, pid_t pid,
		     uint64_t address);

// For --call-graph dwarf.
void user_frames_unwind(struct symbols *symbols, struct importer *importer,
			const struct perf_header *header, const struct sample *sample,
			const struct sample_stack *stack);
