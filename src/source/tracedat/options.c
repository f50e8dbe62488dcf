// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/tracedat/options.h"

#include "base/cleanup.h"

#define CLOCK_LIST_LIMIT 1024

struct dat_buffer *dat_buffer_named(struct dat_parser *parser, const char *name)
{
	struct dat_layout *layout = parser->layout;

	vector_each (buffer, &layout->buffers)
		if (!strcmp(buffer->name, name))
			return buffer;
	if (layout->buffers.count == BUFFER_LIMIT) {
		parser->has_too_many_buffers = true;
		return layout->buffers.items;
	}

	struct dat_buffer *added = vector_add(&layout->buffers);

	added->name = xstrdup(name);
	added->page_size = layout->page_size;
	return added;
}

struct dat_cpu *dat_cpu_numbered(struct dat_parser *parser, struct dat_buffer *buffer, uint64_t cpu)
{
	if (cpu >= CPU_LIMIT) {
		parser->is_damaged = true;
		cpu = 0;
	}
	vector_grow(&buffer->cpus, cpu + 1);
	return &buffer->cpus.items[cpu];
}

static void set_clock(struct dat_buffer *buffer, const char *name, size_t length)
{
	if (!length)
		return;
	free(buffer->clock);
	buffer->clock = xasprintf("%.*s", (int)length, name);
}

void dat_read_clocks(struct dat_buffer *buffer, struct cursor data)
{
	AUTO_FREE char *list = data.left < CLOCK_LIST_LIMIT ? cursor_text(data) : xstrdup("");
	const char *chosen = strchr(list, '[');

	if (chosen)
		set_clock(buffer, chosen + 1, strcspn(chosen + 1, "]"));
}

static uint64_t statistic(const char *text, const char *label)
{
	const char *line = strstr(text, label);

	return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}

// One option for each CPU. Those of an instance follow one that names it.
static void read_stats(struct dat_parser *parser, struct cursor data)
{
	AUTO_FREE char *text = cursor_text(data);
	char *instance = strstr(text, "Buffer: ");

	if (instance) {
		instance += strlen("Buffer: ");
		instance[strcspn(instance, "\n")] = '\0';

		struct dat_buffer *buffer = dat_buffer_named(parser, instance);

		parser->stats_buffer = buffer - parser->layout->buffers.items;
	} else if (strstr(text, "CPU: ")) {
		struct dat_cpu *cpu = dat_cpu_numbered(
			parser, &parser->layout->buffers.items[parser->stats_buffer],
			statistic(text, "CPU: "));

		cpu->had_events =
			statistic(text, "\nentries:") || statistic(text, "\nread events:");
		cpu->overwritten = statistic(text, "\noverrun:");
		cpu->dropped = statistic(text, "\ndropped events:");
	}
}

// "Linux HOST RELEASE MACHINE", where the host's name may be anything.
static void read_uname(struct dat_layout *layout, struct cursor data)
{
	AUTO_FREE char *text = cursor_text(data);
	char *machine = strrchr(text, ' ');

	if (!machine || layout->kernel)
		return;
	*machine++ = '\0';

	const char *release = strrchr(text, ' ');

	if (release) {
		layout->kernel = xstrdup(release + 1);
		layout->architecture = xstrdup(machine);
	}
}

static void read_buffer(struct dat_parser *parser, struct cursor data, bool is_text)
{
	uint64_t offset = cursor_64(&data);
	struct dat_buffer *buffer = dat_buffer_named(parser, cursor_string(&data));

	buffer->offset = offset;
	buffer->is_text = is_text;
	if (parser->layout->version == 6)
		return;

	struct cursor flags = cursor_from(cursor_from(parser->file, offset), sizeof(uint16_t));
	const char *clock = cursor_string(&data);

	set_clock(buffer, clock, strlen(clock));
	buffer->is_compressed = cursor_16(&flags) & SECTION_IS_COMPRESSED;
	buffer->is_described = true;
	if (is_text)
		return;
	buffer->page_size = cursor_32(&data);
	for (uint32_t left = cursor_32(&data); left && !data.overrun; left--) {
		struct dat_cpu *cpu = dat_cpu_numbered(parser, buffer, cursor_32(&data));

		cpu->offset = cursor_64(&data);
		cpu->size = cursor_64(&data);
	}
	parser->is_damaged |= data.overrun;
}

static uint64_t read_offset(struct cursor data)
{
	AUTO_FREE char *text = cursor_text(data);

	return strtoull(text, NULL, 0);
}

static void read_option(struct dat_parser *parser, unsigned id, struct cursor data)
{
	struct dat_layout *layout = parser->layout;

	switch (id) {
	case OPTION_CPU_STATS:
		read_stats(parser, data);
		break;
	case OPTION_BUFFER:
	case OPTION_TEXT_BUFFER:
		read_buffer(parser, data, id == OPTION_TEXT_BUFFER);
		break;
	case OPTION_CLOCK:
		parser->has_clocks = true;
		dat_read_clocks(layout->buffers.items, data);
		break;
	case OPTION_UNAME:
		read_uname(layout, data);
		break;
	case OPTION_CPU_COUNT:
		layout->cpu_count = cursor_32(&data);
		break;
	case OPTION_TIME_SHIFT:
		layout->lacks_host_clock = !host_clock_read(&layout->host_clock, data);
		break;
	case OPTION_TSC_TO_NS:
		// An offset follows, which trace-cmd does not apply.
		layout->cycle_factor = cursor_32(&data);
		layout->cycle_shift = cursor_32(&data);
		parser->is_damaged |= layout->cycle_shift > 32;
		break;
	case OPTION_DATE:
		layout->time_offset += read_offset(data) * NS_PER_US;
		break;
	case OPTION_OFFSET:
		layout->time_offset += read_offset(data);
		break;
	default:
		if (id >= OPTION_FIRST_PART && id <= OPTION_SAVED_NAMES)
			parser->sections[id] = cursor_64(&data);
		break;
	}
}

void dat_read_options(struct dat_parser *parser, struct cursor *options)
{
	for (unsigned id; (id = cursor_16(options)) != OPTION_DONE;) {
		struct cursor data = cursor_take(options, cursor_32(options));

		if (!data.overrun)
			read_option(parser, id, data);
	}
}
