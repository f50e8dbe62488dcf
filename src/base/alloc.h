// SPDX-License-Identifier: GPL-2.0-or-later
// Allocation that does not return NULL: without memory the program ends, with a message.
#pragma once

#include <stdarg.h>
#include <stddef.h>

#include "base/macros.h"

// The exit status for that end.
extern int out_of_memory_status;

_Noreturn void out_of_memory(void);

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));
char *xvasprintf(const char *format, va_list arguments) PRINTF_LIKE(1, 0)
	__attribute__((returns_nonnull));
