// SPDX-License-Identifier: GPL-2.0-or-later
// The public names of the parts of the books and of system calls, and the text of a string id.
#pragma once

#include "ledger/books.h"

// NULL for STRING_NONE.
static inline const char *text_of(const struct books *books, uint32_t id)
{
	return intern_text(&books->source->strings, id);
}

// As a column of `threads` without its _ns: "running", "wakeup_wait".
const char *part_name(enum span_kind kind);

// "futex", in the numbering of the source's architecture, for the caller to free; or NULL.
char *syscall_name(const struct source *source, int32_t syscall);
