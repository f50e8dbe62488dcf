// SPDX-License-Identifier: GPL-2.0-or-later
// Runs a reader in a child process: so that an outside library cannot take us down, or for speed.
#pragma once

#include "source/format.h"

typedef int isolated_job(void *context, struct source *source, struct error *error);

/*
 * Like job(context, source, error). The child's events, strings, facts, knowledge, warnings,
 * progress and error arrive in `source` and `error`; what it prints is dropped. If it crashes,
 * exits or spins, that is an error that names `library` and the file, or a warning once switches
 * have come. The child ends with _exit().
 */
int run_isolated(const char *library, const char *file_name, isolated_job *job, void *context,
		 struct source *source, struct error *error);

// The same for read(input, options, source, error). The input is of no more use afterwards.
int read_isolated(const char *library, format_reader *read, struct input *input,
		  const struct read_options *options, struct source *source, struct error *error);

// For a reader of our own: from `large` bytes on, a file is worth a CPU beside the ledger's.
int read_beside(uint64_t large, format_reader *read, struct input *input,
		const struct read_options *options, struct source *source, struct error *error);
