// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int out_of_memory_status = EXIT_FAILURE;

void out_of_memory(void)
{
	fputs("alltime: out of memory\n", stderr);
	_Exit(out_of_memory_status);
}

static void *checked(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(MAX(count, 1), size));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return checked(reallocarray(old, MAX(count, 1), size));
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xvasprintf(const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		out_of_memory();
	return text;
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	return text;
}
