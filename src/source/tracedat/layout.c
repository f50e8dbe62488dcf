// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>

#include "base/cleanup.h"
#include "source/tracedat/chunks.h"
#include "source/tracedat/options.h"

#define PAGE_SIZE_MINIMUM 64
#define STREAM_LIMIT (8 * CPU_LIMIT)

static bool is_page_size(uint32_t size)
{
	return size >= PAGE_SIZE_MINIMUM && size <= CHUNK_SIZE_LIMIT && powerof2(size);
}

static uint64_t offset_of(const struct dat_parser *parser, const struct cursor *cursor)
{
	return cursor->at - parser->file.at;
}

static void read_cpu_table(struct dat_parser *parser, struct dat_buffer *buffer, struct cursor at)
{
	const struct dat_layout *layout = parser->layout;

	buffer->is_text = cursor_match(&at, "latency  ");
	if (!cursor_match(&at, "flyrecord"))
		return;

	struct cursor table = cursor_take_array(&at, layout->cpu_count, 2 * sizeof(uint64_t));

	for (unsigned number = 0; table.left; number++) {
		struct dat_cpu *cpu = dat_cpu_numbered(parser, buffer, number);

		cpu->offset = cursor_64(&table);
		cpu->size = cursor_64(&table);
	}
	buffer->is_described = !table.overrun;
	if (parser->has_clocks)
		dat_read_clocks(buffer, cursor_take(&at, cursor_64(&at)));
}

static bool read_version_6(struct dat_parser *parser, struct cursor at)
{
	struct dat_layout *layout = parser->layout;

	if (!tracing_parts_read(&at, layout->decoder))
		return false;
	layout->saved_names = cursor_text(cursor_take(&at, cursor_64(&at)));
	layout->cpu_count = cursor_32(&at);
	if (cursor_match(&at, "options  "))
		dat_read_options(parser, &at);
	layout->buffers.items->offset = offset_of(parser, &at);
	vector_each (buffer, &layout->buffers) {
		read_cpu_table(parser, buffer, cursor_from(parser->file, buffer->offset));
		layout->is_cut |= buffer->offset && !buffer->is_described && !buffer->is_text;
	}
	return !at.overrun &&
	       (layout->buffers.items->is_described || layout->buffers.items->is_text);
}

// What was compressed is in `*unpacked`, for the caller to free.
static struct cursor open_section(const struct dat_parser *parser, uint64_t offset, unsigned id,
				  uint8_t **unpacked)
{
	struct cursor at = cursor_from(parser->file, offset);
	bool is_expected = cursor_16(&at) == id;
	bool is_compressed = cursor_16(&at) & SECTION_IS_COMPRESSED;

	cursor_32(&at); // a description

	struct cursor content = cursor_take(&at, cursor_64(&at));

	if (!is_expected || content.overrun)
		return cursor_from(at, UINT64_MAX);
	if (!is_compressed)
		return content;

	CLEANUP(chunk_release) struct chunk chunk = { 0 };

	offset += SECTION_HEADER_SIZE;
	if (!chunk_read(&chunk, parser->layout, &offset, offset + content.left))
		return cursor_from(at, UINT64_MAX);
	*unpacked = TAKE(chunk.bytes);
	return (struct cursor){ *unpacked, chunk.size, at.swap };
}

// Returns where the last whole section of options ends, or 0.
static uint64_t read_option_sections(struct dat_parser *parser, uint64_t next)
{
	uint64_t end = 0;

	while (next) {
		AUTO_FREE uint8_t *unpacked = NULL;
		struct cursor options = open_section(parser, next, OPTION_DONE, &unpacked);
		struct cursor size = cursor_from(cursor_from(parser->file, next), sizeof(uint64_t));

		// Each follows the one before it, so the chain cannot loop.
		if (options.overrun || next < end) {
			parser->layout->is_cut = true;
			break;
		}
		end = next + SECTION_HEADER_SIZE + cursor_64(&size);
		dat_read_options(parser, &options);
		cursor_32(&options);
		next = cursor_64(&options);
		parser->is_damaged |= options.overrun;
	}
	return end;
}

/*
 * Version 7 lists a buffer's CPUs after their data, so a cut takes the list. The main buffer comes
 * right after the options. Each CPU that had events follows the one before it at the next page, and
 * compressed data says how long it is. Plain data does not.
 */
static void find_lost_cpus(struct dat_parser *parser, uint64_t offset)
{
	struct dat_buffer *buffer = parser->layout->buffers.items;
	struct cursor section = cursor_from(parser->file, offset);
	size_t active = 0;

	if (buffer->is_described || cursor_16(&section) != OPTION_BUFFER)
		return;
	buffer->is_compressed = cursor_16(&section) & SECTION_IS_COMPRESSED;
	vector_each (cpu, &buffer->cpus)
		active += cpu->had_events;
	buffer->is_described = active == 1 || (active && buffer->is_compressed);
	offset += SECTION_HEADER_SIZE;
	vector_each (cpu, &buffer->cpus) {
		if (!cpu->had_events || !buffer->is_described)
			continue;
		cpu->offset = roundup(offset, buffer->page_size);
		offset = buffer->is_compressed ? chunks_end(parser->layout, cpu->offset)
					       : UINT64_MAX;
		offset = MIN(offset, MAX(cpu->offset, parser->file.left) + 1);
		cpu->size = offset - cpu->offset;
	}
}

static bool read_version_7(struct dat_parser *parser, struct cursor at)
{
	struct dat_layout *layout = parser->layout;
	uint64_t options_end = read_option_sections(parser, cursor_64(&at));

	if (!options_end)
		return false;
	if (layout->is_cut)
		find_lost_cpus(parser, options_end);
	for (unsigned id = OPTION_FIRST_PART; id <= OPTION_SAVED_NAMES; id++) {
		bool is_symbols = id == OPTION_FIRST_PART + PART_SYMBOLS;

		if (!parser->sections[id])
			continue;

		AUTO_FREE uint8_t *unpacked = NULL;
		struct cursor section = open_section(parser, parser->sections[id], id, &unpacked);

		if (id == OPTION_SAVED_NAMES)
			layout->saved_names =
				cursor_text(cursor_take(&section, cursor_64(&section)));
		else if (!tracing_part_read(&section, id - OPTION_FIRST_PART, layout->decoder) &&
			 !is_symbols)
			return false;
	}
	return true;
}

static bool read_compression(struct dat_layout *layout, struct cursor *at)
{
	if (cursor_match(at, "zstd"))
		layout->compression = COMPRESSION_ZSTD;
	else if (cursor_match(at, "zlib"))
		layout->compression = COMPRESSION_ZLIB;
	else if (!cursor_match(at, "none"))
		return !*cursor_string(at);
	cursor_string(at); // its version
	return true;
}

static void finish_buffer(struct dat_parser *parser, struct dat_buffer *buffer)
{
	parser->is_damaged |= !buffer->is_text && !is_page_size(buffer->page_size);
	if (parser->layout->cycle_factor) {
		free(buffer->clock);
		buffer->clock = xstrdup("tsc2nsec");
	}
	vector_each (cpu, &buffer->cpus) {
		size_t rest = cursor_from(parser->file, cpu->offset).left;

		cpu->is_cut = cpu->size > rest;
		cpu->size = MIN(cpu->size, rest);
	}
}

int dat_layout_read(struct dat_layout *layout, const struct mapping *file, const char *name,
		    struct error *error)
{
	struct dat_parser parser = { .layout = layout, .file = file->bytes };
	struct cursor at = file->bytes;
	struct tracing_header header;
	uint64_t claimed_bytes = 0, streams = 0;
	bool is_whole = tracing_header_read(&at, &header) && is_page_size(header.page_size);

	if (is_whole) {
		layout->version = strtoul(header.version, NULL, 10);
		if (layout->version != 6 && layout->version != 7)
			return import_refuse(
				error, TRACER_TRACE_CMD,
				"%s is a trace.dat of version %u; alltime reads 6 and 7.", name,
				layout->version);
		if (layout->version == 7 && !read_compression(layout, &at))
			return import_refuse(error, TRACER_TRACE_CMD,
					     "%s is compressed with neither zstd nor zlib.", name);
		layout->fd = file->fd;
		layout->swap = parser.file.swap = at.swap;
		layout->page_size = header.page_size;
		layout->decoder = raw_decoder_create(header.big_endian, header.long_size);
		if (layout->wants_stacks)
			raw_want_stacks(layout->decoder);
		dat_buffer_named(&parser, "");
		is_whole = layout->version == 6 ? read_version_6(&parser, at)
						: read_version_7(&parser, at);
	}
	vector_each (buffer, &layout->buffers) {
		finish_buffer(&parser, buffer);
		vector_each (cpu, &buffer->cpus) {
			layout->is_cut |= cpu->is_cut;
			claimed_bytes += cpu->size;
			streams += cpu->size || cpu->is_cut;
		}
	}
	if (layout->cpu_count > CPU_LIMIT)
		return refuse_cpu_count(error, name, layout->cpu_count);
	if (parser.has_too_many_buffers || streams > (uint64_t)STREAM_LIMIT)
		return fail(
			error, EFBIG,
			"%s is past the limit of %d instances, or of %d CPUs with data in them all",
			name, BUFFER_LIMIT, STREAM_LIMIT);
	// Data that two CPUs claim would be booked twice, and take memory twice.
	if (!is_whole || parser.is_damaged || claimed_bytes > file->bytes.left ||
	    !raw_has_formats(layout->decoder))
		return import_refuse(error, TRACER_TRACE_CMD,
				     "%s is cut off or damaged in its header, before any event. It "
				     "ends at byte %zu.",
				     name, file->bytes.left);
	return 0;
}

void dat_layout_release(struct dat_layout *layout)
{
	vector_each (buffer, &layout->buffers) {
		free(buffer->name);
		free(buffer->clock);
		free(buffer->cpus.items);
	}
	free(layout->buffers.items);
	host_clock_release(&layout->host_clock);
	raw_decoder_destroy(layout->decoder);
	free(layout->saved_names);
	free(layout->kernel);
	free(layout->architecture);
}
