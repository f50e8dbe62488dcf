// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracedat/forge.h"

#include <zlib.h>
#include <zstd.h>

#include "source/tracedat/chunks.h"
#include "source/tracedat/options.h"

#define CHUNK_SIZE (2 * SCENE_PAGE_SIZE)
#define EVENT_ROOM 128
#define TYPE_TIME_EXTEND 30

static bool is_compressed(const struct dat_form *form)
{
	return form->compression && strcmp(form->compression, "none") != 0;
}

static void put_event_header(struct bytes *out, uint32_t type, uint32_t delta)
{
	put_number(out, out->big_endian ? type << 27 | delta : delta << 5 | type, 4);
}

struct pager {
	struct bytes *out;
	const struct dat_form *form;
	size_t start; // of the open page
	uint64_t clock, missed;
	bool is_open, is_counted;
};

static void close_page(struct pager *pager)
{
	size_t long_size = pager->form->machine.long_size;
	uint64_t commit = pager->out->all.count - pager->start - sizeof(uint64_t) - long_size;

	if (!pager->is_open)
		return;
	if (pager->missed) {
		commit |= (uint64_t)INT32_MIN | (pager->is_counted ? BIT(30) : 0);
		put_number(pager->out, pager->missed, long_size);
	}
	set_number(pager->out, pager->start + sizeof(uint64_t), commit, long_size);
	put_padding(pager->out, SCENE_PAGE_SIZE);
	pager->is_open = false;
	pager->missed = 0;
}

static void put_event(struct pager *pager, struct scene_event event)
{
	uint64_t clock = event.time << pager->form->counts_half_ns;
	struct bytes *out = pager->out;
	BYTES(raw, pager->form->machine);

	if (pager->form->guest_clock)
		clock = pager->form->guest_clock(event.cpu, clock);
	if (out->all.count - pager->start > SCENE_PAGE_SIZE - EVENT_ROOM)
		close_page(pager);
	if (!pager->is_open) {
		pager->is_open = true;
		pager->start = out->all.count;
		pager->clock = clock;
		put_number(out, clock, sizeof(uint64_t));
		put_number(out, 0, pager->form->machine.long_size);
		// As the kernel does after a long silence.
		put_event_header(out, TYPE_TIME_EXTEND, 0);
		put_number(out, 0, sizeof(uint32_t));
	}
	put_raw_record(&raw, pager->form->machine, event);
	put_padding(&raw, sizeof(uint32_t));
	put_event_header(out, raw.all.count / sizeof(uint32_t), clock - pager->clock);
	put(out, raw.all.items, raw.all.count);
	pager->clock = clock;
}

static void put_pages(struct bytes *out, const struct dat_form *form,
		      const struct forged_buffer *buffer, unsigned cpu)
{
	struct pager pager = { out, form, .is_counted = !buffer->loss_is_uncounted };

	for (size_t index = cpu; index < SCENE_LENGTH; index += SCENE_CPUS) {
		struct scene_event event = scene_event(index);

		if (cpu && index >= buffer->loss_from && index < buffer->loss_to) {
			close_page(&pager);
			pager.missed++;
		} else if (!(buffer->left_out & BIT(event.type - TYPE_SWITCH))) {
			put_event(&pager, event);
		}
	}
	close_page(&pager);
}

static void put_chunk(struct bytes *out, const struct dat_form *form, const uint8_t *bytes,
		      size_t size)
{
	uLongf packed_size = 2 * size + 100;
	AUTO_FREE uint8_t *packed = xcalloc(1, packed_size);

	if (!strcmp(form->compression, "zstd"))
		packed_size = ZSTD_compress(packed, packed_size, bytes, size, 1);
	else
		compress(packed, &packed_size, bytes, size);
	put_number(out, packed_size, sizeof(uint32_t));
	put_number(out, size, sizeof(uint32_t));
	put(out, packed, packed_size);
}

static void put_empty_chunks(struct bytes *out, const struct dat_form *form)
{
	AUTO_FREE uint8_t *pages = xcalloc(1, CHUNK_SIZE_LIMIT);
	BYTES(chunk, form->machine);

	put_chunk(&chunk, form, pages, CHUNK_SIZE_LIMIT);
	for (size_t i = 0; i < form->empty_chunks; i++)
		put(out, chunk.all.items, chunk.all.count);
}

// Adds the CPU's offset and size to `table`.
static void put_cpu(struct bytes *file, const struct dat_form *form,
		    const struct forged_buffer *buffer, unsigned cpu, struct bytes *table)
{
	BYTES(pages, form->machine);

	put_pages(&pages, form, buffer, cpu);
	put_padding(file, SCENE_PAGE_SIZE);
	put_number(table, file->all.count, sizeof(uint64_t));
	if (is_compressed(form))
		put_number(file, form->empty_chunks + howmany(pages.all.count, CHUNK_SIZE),
			   sizeof(uint32_t));

	size_t start = file->all.count;

	if (form->empty_chunks)
		put_empty_chunks(file, form);
	if (!is_compressed(form))
		put(file, pages.all.items, pages.all.count);
	for (size_t at = 0; is_compressed(form) && at < pages.all.count; at += CHUNK_SIZE)
		put_chunk(file, form, pages.all.items + at, MIN(CHUNK_SIZE, pages.all.count - at));
	put_number(table, file->all.count - start, sizeof(uint64_t));
}

static void put_option(struct bytes *out, unsigned id, size_t size)
{
	put_number(out, id, sizeof(uint16_t));
	put_number(out, size, sizeof(uint32_t));
}

// Frees the text.
static void put_text_option(struct bytes *out, unsigned id, char *text)
{
	put_option(out, id, strlen(text) + 1);
	put_string(out, text);
	free(text);
}

static size_t buffer_count(const struct dat_form *form)
{
	return form->buffers[1].clock ? 2 : 1;
}

static void put_common_options(struct bytes *out, const struct dat_form *form)
{
	put_text_option(out, OPTION_UNAME, xstrdup("Linux my board 4.4.100 ppc"));
	put_text_option(out, OPTION_CLOCK, xasprintf("global [%s] perf", form->buffers[0].clock));
	put_text_option(out, 999, xstrdup("from the future"));
	if (form->date)
		put_text_option(out, OPTION_DATE, xstrdup(form->date));
	if (form->counts_half_ns) {
		put_option(out, OPTION_TSC_TO_NS, 16);
		put_number(out, BIT(30), 4);
		put_number(out, 31, 4);
		put_number(out, 12345, 8); // trace-cmd ignores it
	}
	if (form->time_shift) {
		put_option(out, OPTION_TIME_SHIFT, form->time_shift->all.count);
		put(out, form->time_shift->all.items, form->time_shift->all.count);
	}
	for (const struct forged_buffer *buffer = form->buffers;
	     buffer < form->buffers + buffer_count(form); buffer++) {
		if (*buffer->name)
			put_text_option(out, OPTION_CPU_STATS,
					xasprintf("\nBuffer: %s\n\n", buffer->name));
		for (unsigned cpu = 0; cpu < SCENE_CPUS; cpu++)
			put_text_option(
				out, OPTION_CPU_STATS,
				xasprintf(
					"CPU: %u\nentries: 0\noverrun: %zu\nread events: 9\n", cpu,
					cpu * (buffer->loss_to - buffer->loss_from) / SCENE_CPUS));
	}
	for (size_t i = 0; i < form->empty_instances; i++)
		put_text_option(out, OPTION_CPU_STATS, xasprintf("\nBuffer: %zu\n\n", i));
}

static size_t put_version_6(struct bytes *file, const struct dat_form *form)
{
	size_t link = 0, first_data = 0;

	for (unsigned part = 0; part < TRACING_PART_COUNT; part++)
		put_tracing_part(file, form->machine, part);
	put_number(file, 0, sizeof(uint64_t));
	put_number(file, SCENE_CPUS, sizeof(uint32_t));
	put_string(file, "options  ");
	put_common_options(file, form);
	if (buffer_count(form) > 1) {
		put_option(file, OPTION_BUFFER,
			   sizeof(uint64_t) + strlen(form->buffers[1].name) + 1);
		link = file->all.count;
		put_number(file, 0, sizeof(uint64_t));
		put_string(file, form->buffers[1].name);
	}
	put_number(file, OPTION_DONE, sizeof(uint16_t));

	for (size_t i = 0; i < buffer_count(form); i++) {
		AUTO_FREE char *clock = xasprintf("[%s]", form->buffers[i].clock);
		BYTES(table, form->machine);

		if (i)
			set_number(file, link, file->all.count, sizeof(uint64_t));
		put_string(file, "flyrecord");

		size_t table_at = file->all.count;

		set_number(file, table_at + SCENE_CPUS * 16, strlen(clock), sizeof(uint64_t));
		put(file, clock, strlen(clock));
		first_data = first_data ?: roundup(file->all.count, SCENE_PAGE_SIZE);
		for (unsigned cpu = 0; cpu < SCENE_CPUS; cpu++)
			put_cpu(file, form, &form->buffers[i], cpu, &table);
		memcpy(file->all.items + table_at, table.all.items, table.all.count);
	}
	return first_data;
}

static size_t begin_section(struct bytes *file, unsigned id, bool compressed)
{
	size_t start = file->all.count;

	put_number(file, id, sizeof(uint16_t));
	put_number(file, compressed, sizeof(uint16_t));
	vector_grow(&file->all, start + SECTION_HEADER_SIZE);
	return start;
}

static void end_section(struct bytes *file, size_t start)
{
	set_number(file, start + sizeof(uint64_t), file->all.count - start - SECTION_HEADER_SIZE,
		   sizeof(uint64_t));
}

// Returns where its own link to the next one is.
static size_t put_options_section(struct bytes *file, size_t link, const struct bytes *options)
{
	size_t start = begin_section(file, OPTION_DONE, false);

	set_number(file, link, start, sizeof(uint64_t));
	put(file, options->all.items, options->all.count);
	put_option(file, OPTION_DONE, sizeof(uint64_t));
	put_number(file, 0, sizeof(uint64_t));
	end_section(file, start);
	return file->all.count - sizeof(uint64_t);
}

static size_t put_buffer_section(struct bytes *file, const struct dat_form *form,
				 const struct forged_buffer *buffer, size_t link)
{
	size_t start = begin_section(file, OPTION_BUFFER, is_compressed(form));
	BYTES(option, form->machine);

	put_option(&option, OPTION_BUFFER, 0);
	put_number(&option, start, sizeof(uint64_t));
	put_string(&option, buffer->name);
	put_string(&option, buffer->clock);
	put_number(&option, SCENE_PAGE_SIZE, sizeof(uint32_t));
	put_number(&option, SCENE_CPUS, sizeof(uint32_t));
	for (unsigned cpu = 0; cpu < SCENE_CPUS; cpu++) {
		put_number(&option, cpu, sizeof(uint32_t));
		put_cpu(file, form, buffer, cpu, &option);
	}
	end_section(file, start);
	set_number(&option, sizeof(uint16_t), option.all.count - 6, sizeof(uint32_t));
	return put_options_section(file, link, &option);
}

static size_t put_version_7(struct bytes *file, const struct dat_form *form)
{
	BYTES(options, form->machine);

	put_string(file, form->compression);
	put_string(file, "1.0");

	size_t link = file->all.count;

	put_number(file, 0, sizeof(uint64_t));
	for (unsigned part = 0; part < TRACING_PART_COUNT; part++) {
		size_t start = begin_section(file, OPTION_FIRST_PART + part, is_compressed(form));
		BYTES(plain, form->machine);

		put_tracing_part(is_compressed(form) ? &plain : file, form->machine, part);
		if (is_compressed(form))
			put_chunk(file, form, plain.all.items, plain.all.count);
		end_section(file, start);
		put_option(&options, OPTION_FIRST_PART + part, sizeof(uint64_t));
		put_number(&options, start, sizeof(uint64_t));
	}
	put_option(&options, OPTION_CPU_COUNT, sizeof(uint32_t));
	put_number(&options, SCENE_CPUS, sizeof(uint32_t));
	put_common_options(&options, form);
	link = put_options_section(file, link, &options);

	size_t first_data = roundup(file->all.count + SECTION_HEADER_SIZE, SCENE_PAGE_SIZE);

	for (size_t i = 0; i < buffer_count(form); i++)
		link = put_buffer_section(file, form, &form->buffers[i], link);
	return first_data;
}

size_t forge_tracedat(struct bytes *file, const struct dat_form *form)
{
	put_tracing_header(file, form->machine, form->compression ? "7" : "6");
	return form->compression ? put_version_7(file, form) : put_version_6(file, form);
}
