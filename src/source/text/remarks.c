// SPDX-License-Identifier: GPL-2.0-or-later
// The lines between events: headers, notices of loss, the page around a systrace, and prose.
#include <strings.h>

#include "base/cleanup.h"
#include "source/text/reader.h"

static const char *number_after(struct line line, const char *literal, uint64_t *number)
{
	const char *at = after_first(line, literal);

	return at ? scan_digits(at, number) : NULL;
}

static void declare_cpus(struct text_reader *reader, uint64_t count)
{
	if (count > CPU_LIMIT)
		reader->status = refuse_cpu_count(reader->error, reader->name, count);
	for (uint64_t cpu = 0; cpu < count && !reader->status; cpu++)
		import_cpu(reader->importer, cpu);
}

// "CPU:0 [LOST 12 EVENTS]" from the kernel and "CPU:0 [12 EVENTS DROPPED]" from trace-cmd, with or
// without the number.
static bool take_loss(struct text_reader *reader, struct line line)
{
	uint64_t cpu, count;
	const char *at = after(number_after(line, "CPU:", &cpu), " [");

	if (!at || !after_first((struct line){ at, line.end }, "EVENTS"))
		return false;
	joins_end(reader, HAS_ENDED);
	import_lost(reader->importer, 0, cpu,
		    scan_digits(after(at, "LOST ") ?: at, &count) ? count : 0);
	return true;
}

// "entries-in-buffer/entries-written: 666/13100   #P:2", or "0 us, #666/13100, ... #P:2"
static void take_buffer_counts(struct text_reader *reader, struct line line)
{
	uint64_t kept, written, cpus;
	const char *at = after(number_after(line, "entries-written: ", &kept)
				       ?: number_after(line, " us, #", &kept),
			       "/");

	if (number_after(line, "#P:", &cpus))
		declare_cpus(reader, cpus);
	reader->claims_events = at && kept;
	if (!at || !scan_digits(at, &written) || written <= kept)
		return;
	reader->counted_overwritten = true;
	import_cpu_starts_late(reader->importer, -1);
	import_lost(reader->importer, 0, -1, written - kept);
}

static void take_kernel(struct text_reader *reader, const char *at)
{
	AUTO_FREE char *release = xasprintf("%.*s", (int)(skip_to(at, ' ') - at), at);

	import_set_origin(reader->importer, &(struct state_origin){ .kernel = release });
}

static bool take_comment(struct text_reader *reader, struct line line)
{
	const char *at;
	uint64_t number;

	if (after(number_after(line, "##### CPU ", &number), " buffer started")) {
		joins_end(reader, HAS_ENDED);
		if (!reader->counted_overwritten)
			import_lost(reader->importer, 0, number, 0);
	} else if (after(line.start, "# tracer: ")) {
		reader->has_header = true;
	} else if (after_first(line, "#P:")) {
		take_buffer_counts(reader, line);
	} else if ((at = after(line.start, "# os release : ")
				 ?: after_first(line, " latency trace v1.1.5 on "))) {
		take_kernel(reader, at);
	} else if ((at = after(line.start, "# arch : "))) {
		source_set_text(reader->source, FACT_ARCHITECTURE, "%.*s",
				(int)(skip_to(at, ' ') - at), at);
	} else {
		return after(line.start, "# event : "); // perf's, which names sched_switch
	}
	return true;
}

static bool opens_page(struct line line)
{
	return !strncasecmp(line.start, "<!DOCTYPE html", 14) ||
	       !strncasecmp(line.start, "<html", 5);
}

bool take_remark(struct text_reader *reader, struct line line)
{
	const char *at;
	uint64_t number;

	// The lines of a call chain.
	if (*line.start == '\t' && reader->tracer == TRACER_PERF && !reader->joins.count &&
	    !memchr(line.start, '=', line.end - line.start))
		return true;
	line.start = skip_quoting(line);
	if (*line.start == '#')
		return take_comment(reader, line);
	if ((at = after(line.start, "cpus=")) && scan_digits(at, &number) == line.end) {
		reader->from_trace_cmd = true;
		declare_cpus(reader, number);
	} else if (after(line.start, "TRACE:")) {
		reader->from_atrace = true;
	} else if (!reader->events && reader->html == HTML_NONE && opens_page(line)) {
		reader->html = HTML_OUTSIDE;
		html_admits(reader, &line);
	} else if (number_after(line, "Tracer discarded ", &number)) {
		// babeltrace's warning does not stand where the gap is.
		import_lost(reader->importer, 0, -1, after_first(line, " event") ? number : 0);
	} else {
		return take_loss(reader, line);
	}
	return true;
}

// Prose may name an event, but does not go on with its fields.
static bool is_scheduler_text(struct line line)
{
	const char *name = after_first(line, "sched_switch") ?: after_first(line, "sched_wak");
	struct line rest = { name, line.end };

	if (name && (after_first(rest, "comm=") || after_first(rest, "comm = ") ||
		     after_first(rest, "] CPU:") ||
		     (after_first(rest, "] ") && after_first(rest, " ==> "))))
		return true;
	return after_first(line, " next_prio=") || after_first(line, " next_prio = ");
}

void take_stray_line(struct text_reader *reader, struct line line)
{
	bool stops_in_head = reader->events && (memchr(line.start, '[', line.end - line.start) ||
						(*line.start == ' ' && line.start[1] == ' '));

	if (is_scheduler_text(line))
		take_unreadable(reader, -1, reader->lines.number);
	else if (reader->lines.lacks_newline && stops_in_head && reader->html == HTML_NONE)
		warn_of_cut(reader, reader->lines.number);
}

// The viewer in the page quotes traces too, so only the blocks of data count.
bool html_admits(struct text_reader *reader, struct line *line)
{
	const char *at;

	if (reader->html == HTML_OUTSIDE) {
		struct line text = { line->start + strspn(line->start, " \t"), line->end };

		if (after(text.start, "var linuxPerfData = \"\\\n"))
			reader->html = HTML_IN_STRING;
		at = after_first(text, "<script class=\"trace-data\"");
		at = at ? after(skip_to(at, '>'), ">") : NULL;
		if (!at || (*text.start != '<' && at != line->end))
			return false;
		reader->html = HTML_IN_BLOCK;
		line->start = at;
	}

	const char *closing = reader->html == HTML_IN_BLOCK ? "</script>" : "\";";

	at = line->end - strlen(closing);
	if (at >= line->start && after(at, closing)) {
		if (reader->html == HTML_IN_STRING && at - line->start >= 2 && after(at - 2, "\\n"))
			at -= 2;
		reader->html = HTML_OUTSIDE;
		line->end = at;
		lines_tidy(line, false);
	} else if (after(skip_spaces(line->start), "</script>")) {
		reader->html = HTML_OUTSIDE;
		return false;
	}
	return true;
}
