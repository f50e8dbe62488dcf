// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/text/text.h"

#include <errno.h>
#include <inttypes.h>

#include "base/cleanup.h"
#include "source/isolate.h"
#include "source/text/reader.h"

#define LARGE_FILE (4 << 20)

enum parsed parse_entry(struct text_reader *reader, struct line line, enum ending ending,
			struct entry *entry)
{
	const char *rest = reader->is_babeltrace ? NULL : head_parse(&reader->layout, line, entry);

	entry->kind = ENTRY_EVENT;
	entry->has_wall_time = false;
	entry->record.tracepoint = NULL;
	entry->record.has = 0;
	if (likely(rest))
		return payload_parse(reader->payloads, (struct line){ rest, line.end }, ending,
				     entry);
	// The kernel's log has times in brackets too.
	if (reader->events && !reader->is_babeltrace)
		return PARSED_NOTHING;
	return babeltrace_parse(line, entry);
}

// What a mail's source or a web page's makes of a switch, and what perf sched makes of a trace.
static void note_lookalikes(struct text_reader *reader, struct line line)
{
	if (after_first(line, "prev_comm=3D") || after_first(line, "=3D=3D>"))
		reader->advice = " It is a mail's source, in quoted-printable: decode it first.";
	else if (after_first(line, "==&gt;"))
		reader->advice = " It has HTML's &gt; for >: save it as plain text.";
	else if (after_first(line, " sch delay ") || after_first(line, " Runtime ms "))
		reader->is_perf_sched_table = true;
}

static inline void take_line(struct text_reader *reader, struct line line)
{
	struct joins *joins = &reader->joins;
	struct entry entry;
	enum parsed parsed = parse_entry(reader, line, MAY_GO_ON, &entry);

	if (unlikely(!reader->has_switches))
		note_lookalikes(reader, line);
	if (unlikely(reader->chain)) {
		if (parsed == PARSED_NOTHING && chains_take_line(reader, line))
			return;
		// An editor may have put blank lines between the frames.
		if (line.start < line.end)
			chains_end(reader);
	}
	if (unlikely(parsed == PARSED_NOTHING)) {
		if (take_remark(reader, line))
			return;
		if (joins->count)
			joins_add(reader, line);
		else
			take_stray_line(reader, line);
		return;
	}
	if (unlikely(joins->count))
		joins_end(reader, HAS_ENDED);
	if (unlikely(parsed == PARSED_START || reader->lines.lacks_newline || joins->width)) {
		joins_begin(reader, line);
		return;
	}
	take_entry(reader, &entry, reader->lines.number);
	if (unlikely(reader->wants_stacks))
		chains_begin(reader, line, &entry);
}

static const char *advice_on_unreadable(const struct text_reader *reader)
{
	if (reader->advice)
		return reader->advice;
	if (reader->unreadable_have_heads)
		return " Its lines may have been cut short, as when copied from a pager.";
	return reader->has_header ? " In trace_options, set context-info and noverbose." : "";
}

static int refuse(const struct text_reader *reader)
{
	if (reader->is_perf_sched_table)
		return fail(
			reader->error, EINVAL,
			"%s is a table from perf sched, not a trace: give alltime the perf.data itself.",
			reader->name);
	if (reader->unreadable)
		return import_refuse(
			reader->error, reader->tracer,
			"%s has scheduler events in a form that cannot be read, the first in line %" PRIu64
			". Each needs its CPU, its time and all its fields.%s",
			reader->name, reader->first_unreadable_line, advice_on_unreadable(reader));
	if (reader->html != HTML_NONE)
		return import_refuse(
			reader->error, TRACER_ATRACE,
			"%s is an HTML page, but no systrace with the kernel's events.",
			reader->name);
	if (reader->claims_events)
		return import_refuse(
			reader->error, TRACER_FTRACE,
			"%s shows none of the events that its header counts. It was cut, or saved with raw or hex in trace_options.",
			reader->name);
	if (reader->has_header || reader->from_trace_cmd || reader->from_atrace)
		return import_refuse(reader->error,
				     reader->from_trace_cmd ? TRACER_TRACE_CMD : TRACER_FTRACE,
				     "%s holds no events: the trace is empty.", reader->name);
	return import_refuse(
		reader->error, TRACER_FTRACE,
		"%s is not a trace in a known format: it is text without scheduler events.",
		reader->name);
}

// perf sorts its events, but the distances between them fall about as often as they rise.
static bool has_distances_for_times(const struct text_reader *reader)
{
	return reader->tracer == TRACER_PERF && !reader->is_babeltrace && reader->steps_back > 1 &&
	       reader->steps_back > reader->events / 8;
}

static int finish(struct text_reader *reader)
{
	if (!reader->events || (reader->unreadable && !reader->has_switches))
		return refuse(reader);
	if (has_distances_for_times(reader))
		return fail(
			reader->error, EINVAL,
			"%s goes back in time at %" PRIu64 " of its %" PRIu64
			" events: run perf script without --deltatime, and keep its lines in order.",
			reader->name, reader->steps_back, reader->events);
	if (reader->unreadable)
		source_warn(reader->source,
			    "%" PRIu64
			    " scheduler events of %s cannot be read, the first in line %" PRIu64
			    ". They count as lost.",
			    reader->unreadable, reader->name, reader->first_unreadable_line);
	if (reader->big_step_line)
		source_warn(reader->source,
			    "%s goes back in time at line %" PRIu64
			    ". If it holds more than one trace, "
			    "give each its own file: events from the past take no time.",
			    reader->name, reader->big_step_line);
	return import_finish(reader->importer, reader->error);
}

static void reader_destroy(struct text_reader *reader)
{
	lines_close(&reader->lines);
	payloads_destroy(reader->payloads);
	import_destroy(reader->importer);
	free(reader);
}

DEFINE_CLEANUP(struct text_reader *, reader_destroy)

static int read_text(struct input *input, const struct read_options *options, struct source *source,
		     struct error *error)
{
	CLEANUP(reader_destroy_cleanup) struct text_reader *reader = xcalloc(1, sizeof(*reader));
	struct line line;

	reader->name = input->name;
	reader->source = source;
	reader->error = error;
	reader->payloads = payloads_create();
	reader->importer = import_create(source, input->name, options, error);
	if (!reader->importer)
		return -EINVAL;
	import_weigh_stacks(reader->importer);
	reader->wants_stacks = true;
	reader->status = lines_open(&reader->lines, input, source, error);
	reader->from_atrace = reader->lines.decoder.form == TEXT_DEFLATED;
	while (!reader->status && !source->status && lines_next(&reader->lines, &line))
		if (likely(reader->html == HTML_NONE) || html_admits(reader, &line))
			take_line(reader, line);
	if (reader->chain)
		chains_end(reader);
	if (!reader->status)
		joins_end(reader, reader->lines.lacks_newline ? MAY_BE_CUT : HAS_ENDED);
	return reader->lines.status ?: reader->status ?: source->status ?: finish(reader);
}

static int read_text_beside(struct input *input, const struct read_options *options,
			    struct source *source, struct error *error)
{
	return read_beside(LARGE_FILE, read_text, input, options, source, error);
}

const struct format text_format = { "text", looks_like_text, read_text_beside };
