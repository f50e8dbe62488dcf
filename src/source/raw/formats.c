// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/raw/formats.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/hash.h"
#include "source/raw/cursor.h"

struct kernel_string {
	uint64_t address;
	char *text;
	UT_hash_handle hh;
};

// A kernel has a handful that we use; more are damage.
#define KERNEL_STRING_LIMIT 256
// A trace names a few dozen, so each is searched for rather than all symbols sorted.
#define FUNCTION_LIMIT 2048

struct raw_decoder *raw_decoder_create(bool big_endian, unsigned long_size)
{
	struct raw_decoder *decoder = xcalloc(1, sizeof(*decoder));

	decoder->tep = tep_alloc();
	if (!decoder->tep)
		out_of_memory();
	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_file_bigendian(decoder->tep, big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(decoder->tep, long_size);
	decoder->swap = big_endian != HOST_IS_BIG_ENDIAN;
	decoder->long_size = long_size;
	return decoder;
}

static void free_strings(struct kernel_string *table)
{
	for (struct kernel_string *string = table; string; string = string->hh.next)
		free(string->text);
	HASH_FREE_ALL(table);
}

void raw_decoder_destroy(struct raw_decoder *decoder)
{
	if (!decoder)
		return;
	free_strings(decoder->strings);
	free_strings(decoder->functions);
	free(decoder->symbols);
	for (size_t type = 0; type < RAW_TYPE_LIMIT; type++)
		if (decoder->layouts[type] && decoder->layouts[type] != &decoder->unused)
			free(decoder->layouts[type]);
	kallsyms_release(&decoder->stacks.symbols);
	tep_free(decoder->tep);
	free(decoder->switch_format);
	free(decoder->string_list);
	free(decoder);
}

static enum storage number_storage(const struct tep_format_field *field)
{
	if (field->size != 1 && field->size != 2 && field->size != 4 && field->size != 8)
		return STORED_NOT;
	return field->flags & TEP_FIELD_IS_SIGNED ? STORED_SIGNED : STORED_UNSIGNED;
}

static enum storage text_storage(const struct tep_format_field *field)
{
	if (field->flags & TEP_FIELD_IS_DYNAMIC) {
		if (field->size != 4)
			return STORED_NOT;
		return field->flags & TEP_FIELD_IS_RELATIVE ? STORED_REL_LOC : STORED_DATA_LOC;
	}
	// Older kernels declare a marker's text as "char buf", of size 0.
	if ((field->flags & TEP_FIELD_IS_ARRAY) || !field->size)
		return STORED_ARRAY;
	return field->size == 4 || field->size == 8 ? STORED_POINTER : STORED_NOT;
}

static struct place place_of(const struct tep_format_field *field, bool is_text)
{
	if (!field || (unsigned)field->offset > UINT16_MAX || (unsigned)field->size > UINT16_MAX)
		return (struct place){ 0 };
	return (struct place){ field->offset, field->size,
			       is_text ? text_storage(field) : number_storage(field) };
}

static void add_field(struct raw_layout *layout, const struct tep_format_field *field)
{
	enum field role =
		tracepoint_field(layout->tracepoint, field->name, strlen(field->name), false);
	struct place place = place_of(field, field_is_text(role));

	if (role == FIELD_NONE || !place.storage || layout->other_count == FIELD_COUNT)
		return;
	place.field = role;
	layout->size = MAX(layout->size, (size_t)place.offset + place.size);
	if (role < FIELD_FUNCTION && place.storage == STORED_SIGNED &&
	    place.size == sizeof(int32_t)) {
		layout->int_at[role] = place.offset;
	} else if (role == FIELD_STATE && place.size == sizeof(int64_t) && place.offset) {
		layout->long_state_at = place.offset;
	} else if (place.storage == STORED_ARRAY) {
		layout->arrays[role - FIELD_NAME] = place;
	} else {
		layout->others[layout->other_count++] = place;
		return;
	}
	layout->has |= BIT(role);
}

static bool find_common(struct tep_event *event, const char *name, size_t size, size_t *at)
{
	struct place place = place_of(tep_find_common_field(event, name), false);

	*at = place.offset;
	return place.size == size;
}

static void find_common_fields(struct raw_decoder *decoder, struct tep_event *event)
{
	if (find_common(event, "common_type", sizeof(uint16_t), &decoder->type_at) &&
	    find_common(event, "common_flags", sizeof(uint8_t), &decoder->flags_at) &&
	    find_common(event, "common_pid", sizeof(int32_t), &decoder->pid_at))
		decoder->common_size = MAX(MAX(decoder->type_at + sizeof(uint16_t),
					       decoder->flags_at + sizeof(uint8_t)),
					   decoder->pid_at + sizeof(int32_t));
}

// A file may have thousands of formats, and parsing them all would take longer than its events.
void raw_add_format(struct raw_decoder *decoder, const char *system, const char *format)
{
	const char *id = strstr(format, "\nID: ");
	unsigned long type = id ? strtoul(id + strlen("\nID: "), NULL, 10) : 0;

	if (!type || type >= RAW_TYPE_LIMIT || decoder->layouts[type] ||
	    strncmp(format, "name: ", strlen("name: ")) != 0)
		return;

	const char *event_name = format + strlen("name: ");
	AUTO_FREE char *name = xasprintf("%s:%.*s", system, (int)(id - event_name), event_name);
	const struct tracepoint *tracepoint = tracepoint_find(name, strlen(name));
	bool is_stack = decoder->stacks.are_wanted && !strcmp(name, "ftrace:kernel_stack");

	decoder->layouts[type] = &decoder->unused;
	if (!tracepoint && !is_stack && decoder->common_size)
		return;

	// We need only the fields, and a damaged print format can crash the library.
	const char *print_format = strstr(format, "\nprint fmt:");

	tep_parse_event(decoder->tep, format,
			print_format ? (size_t)(print_format + 1 - format) : strlen(format),
			system);

	struct tep_event *event = tep_find_event(decoder->tep, type);

	if (event && !decoder->common_size)
		find_common_fields(decoder, event);
	if (event && is_stack)
		raw_add_stack_format(decoder, event);
	if (!tracepoint)
		return;

	// If the format is damaged, the importer will miss the fields.
	struct raw_layout *layout = decoder->layouts[type] = xcalloc(1, sizeof(*layout));

	layout->tracepoint = tracepoint;
	for (const struct tep_format_field *field = event ? event->format.fields : NULL; field;
	     field = field->next)
		add_field(layout, field);
	if (tracepoint->meaning == MEANS_SWITCH && !decoder->switch_format)
		decoder->switch_format = xstrdup(format);
}

void raw_add_page_format(struct raw_decoder *decoder, char *format)
{
	tep_parse_header_page(decoder->tep, format, strlen(format), decoder->long_size);

	int size = tep_get_header_page_size(decoder->tep);

	if (size == 4 || size == 8)
		decoder->long_size = size;
	tep_set_long_size(decoder->tep, decoder->long_size);
}

void raw_add_strings(struct raw_decoder *decoder, const char *strings)
{
	free(decoder->string_list);
	decoder->string_list = xstrdup(strings);
}

void raw_keep_symbols(struct raw_decoder *decoder, char *symbols)
{
	free(decoder->symbols);
	decoder->symbols = symbols;
}

bool raw_has_formats(const struct raw_decoder *decoder)
{
	return decoder->common_size;
}

unsigned raw_long_size(const struct raw_decoder *decoder)
{
	return decoder->long_size;
}

const char *raw_switch_format(const struct raw_decoder *decoder)
{
	return decoder->switch_format;
}

// Lines such as: 0xffff8000 : "Timer broadcast interrupts". The library can look one up only to
// print it, and then ignores the byte order.
static char *find_string(const char *strings, uint64_t address)
{
	AUTO_FREE char *start = xasprintf("0x%" PRIx64 " : \"", address);
	const char *text = strings ? strstr(strings, start) : NULL;

	text = text ? text + strlen(start) : "";
	return xasprintf("%.*s", (int)strcspn(text, "\"\n"), text);
}

const char *raw_kernel_string(struct raw_decoder *decoder, uint64_t address)
{
	struct kernel_string *string;

	HASH_FIND(hh, decoder->strings, &address, sizeof(address), string);
	if (string || HASH_COUNT(decoder->strings) == KERNEL_STRING_LIMIT)
		return string ? string->text : "";
	string = xcalloc(1, sizeof(*string));
	string->address = address;
	string->text = find_string(decoder->string_list, address);
	HASH_ADD(hh, decoder->strings, address, sizeof(address), string);
	return string->text;
}

// A line is "ffffffffc06a2500 t name\t[module]".
static char *find_symbol(const char *symbols, uint64_t address, int digits)
{
	AUTO_FREE char *start = xasprintf("%0*" PRIx64 " ", digits, address);
	const char *line = strstr(symbols, start);
	const char *type = line ? line + strlen(start) : NULL;

	if (!type || !*type || type[1] != ' ' || (line != symbols && line[-1] != '\n'))
		return xstrdup("");

	char *name = xasprintf("%.*s", (int)MIN(strcspn(type + 2, "\n"), INT16_MAX), type + 2);
	char *tab = strchr(name, '\t');

	if (tab)
		*tab = ' ';
	return name;
}

const char *raw_function_name(struct raw_decoder *decoder, uint64_t address)
{
	struct kernel_string *function;

	if (!decoder->symbols || !address)
		return "";
	HASH_FIND(hh, decoder->functions, &address, sizeof(address), function);
	if (function || HASH_COUNT(decoder->functions) == FUNCTION_LIMIT)
		return function ? function->text : "";
	function = xcalloc(1, sizeof(*function));
	function->address = address;
	function->text = find_symbol(decoder->symbols, address, 2 * decoder->long_size);
	HASH_ADD(hh, decoder->functions, address, sizeof(address), function);
	return function->text;
}
