// SPDX-License-Identifier: GPL-2.0-or-later
// The list of targets, and those that take their input as it is.
#include "base/cpuset.h"
#include "cli/values.h"
#include "config.h"
#include "fuzz/fuzz.h"
#include "source/raw/kallsyms.h"
#include "symbols/jit.h"

// Most mutations keep the size, and so the view in which they found something new.
static void fuzz_file(const uint8_t *data, size_t size)
{
	analyse_file(file_holding(data, size), size);
}

// Each line of these lists starts with an address.
static void each_address(const char *text, void (*look_up)(void *, uint64_t), void *table)
{
	for (const char *line = text; line; line = strchr(line + !!*line, '\n')) {
		uint64_t address = strtoull(line, NULL, 16);

		look_up(table, address);
		look_up(table, address - 1);
	}
}

static void check_name(const char *name)
{
	if (name && strchr(name, '\n'))
		found_fault("a symbol's name runs into the next line");
}

static void find_kernel_function(void *table, uint64_t address)
{
	check_name(kallsyms_find(table, address));
}

static void fuzz_kallsyms(const uint8_t *data, size_t size)
{
	CLEANUP(kallsyms_release) struct kallsyms table = { 0 };
	AUTO_FREE char *text = text_holding(data, size);

	kallsyms_read(&table, xstrdup(text), size % 2);
	each_address(text, find_kernel_function, &table);
}

#if HAVE_LIBDW
static void find_jit_function(void *map, uint64_t address)
{
	check_name(jit_map_find(map, address));
}

// A compiler adds to its map while we read it.
static void fuzz_jit_map(const uint8_t *data, size_t size)
{
	CLEANUP(jit_map_release) struct jit_map map = { 0 };
	AUTO_FREE char *text = text_holding(data, size);

	for (size_t left = 2; left; left--) {
		AUTO_FCLOSE FILE *file = fmemopen(text, size / left, "r");

		if (file)
			jit_map_read(&map, file);
		each_address(text, find_jit_function, &map);
	}
}
#endif

static void fuzz_values(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = text_holding(data, size);
	struct cpuset set, again;
	uint64_t number;

	if (!cpuset_parse(&set, text)) {
		AUTO_FREE char *list = cpuset_format(&set);

		if (cpuset_parse(&again, list) || memcmp(&set, &again, sizeof(set)) != 0)
			found_fault("the CPUs %s are written as %s", text, list);
	}
	if ((parse_duration(text, &number) && number > INT64_MAX) ||
	    (parse_size(text, &number) && number > INT64_MAX) ||
	    (parse_integer(text, 1, UINT32_MAX, &number) && number != strtoull(text, NULL, 10)))
		found_fault("%s is out of range", text);
}

const struct target *target_named(const char *name)
{
	// Those for files differ only in their seeds.
	static const struct target targets[] = {
		{ "recording", fuzz_recording },
		{ "events", fuzz_events, mutate_events },
		{ "text", fuzz_file },
		{ "perf", fuzz_file },
		{ "tracedat", fuzz_file },
		{ "perfetto", fuzz_file },
		{ "packed", fuzz_file },
		{ "ctf", fuzz_ctf },
		{ "kallsyms", fuzz_kallsyms },
#if HAVE_LIBDW
		{ "jit-map", fuzz_jit_map },
		{ "program", fuzz_program },
#endif
		{ "values", fuzz_values },
		{ "options", fuzz_options },
	};

	for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
		if (!strcmp(targets[i].name, name))
			return &targets[i];
	return NULL;
}
