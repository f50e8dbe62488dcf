// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The text reader's inside.
 *
 *   lines.c -> text.c: head.c and payload.c, or babeltrace.c -> entries.c -> the importer
 *                      joins.c for an event on several lines
 *                      chains.c for the frames of a stack
 *                      remarks.c for a line that is no event
 */
#pragma once

#include "source/import/stacks.h"
#include "source/text/babeltrace.h"
#include "source/text/head.h"
#include "source/text/lines.h"
#include "source/text/payload.h"

#define JOIN_LIMIT 8192
#define PIECE_LIMIT 32

// An event that is not whole yet, and the lines that followed it.
struct joins {
	unsigned count; // 0 if there is none
	uint64_t first_line;
	bool is_ours;             // its name is one that we use
	size_t ends[PIECE_LIMIT]; // of each piece in `pieces`
	bool wraps_at_spaces;
	size_t width; // where lines are broken even inside a word; 0 until that is seen
	char pieces[JOIN_LIMIT];
	char joined[LINE_SLACK + JOIN_LIMIT + PIECE_LIMIT + LINE_SLACK];
};

// What the last event of a CPU was.
struct text_cpu {
	bool seen;
	int32_t named; // a thread that needs no name from the head
	uint64_t instance, fingerprint;
};

struct text_reader {
	const char *name;
	struct source *source;
	struct importer *importer;
	struct error *error;
	int status;

	struct lines lines;
	struct payloads *payloads;
	struct layout layout;
	struct wall_clock wall_clock;
	struct joins joins;

	enum {
		HTML_NONE,
		HTML_OUTSIDE,
		HTML_IN_BLOCK,
		HTML_IN_STRING
	} html;
	const char *advice; // for when no switch can be read
	bool is_perf_sched_table, unreadable_have_heads;
	bool from_trace_cmd, from_atrace, has_header, claims_events, counted_overwritten,
		has_instances;
	bool is_babeltrace, has_switches, wants_stacks;
	enum {
		CHAIN_NONE,
		CHAIN_OF_PERF,
		CHAIN_OF_FTRACE
	} chain; // whose frames may come next
	enum tracer tracer;

	uint64_t events, first_time, latest_time;
	uint64_t previous_time, steps_back; // from one event to the next
	uint64_t unreadable, first_unreadable_line, big_step_line;
	struct text_cpu cpus[CPU_LIMIT];
};

enum parsed parse_entry(struct text_reader *reader, struct line line, enum ending ending,
			struct entry *entry);

void take_entry(struct text_reader *reader, struct entry *entry, uint64_t line_number);

// A scheduler's event that we cannot read counts as lost. `cpu` may be -1.
void take_unreadable(struct text_reader *reader, int64_t cpu, uint64_t line_number);

void warn_of_cut(struct text_reader *reader, uint64_t line_number);

// For an entry that has been taken, if stacks are wanted.
void chains_begin(struct text_reader *reader, struct line line, const struct entry *entry);
bool chains_take_line(struct text_reader *reader, struct line line); // false if it is no frame
void chains_end(struct text_reader *reader);

void joins_begin(struct text_reader *reader, struct line line);
void joins_add(struct text_reader *reader, struct line line);
void joins_end(struct text_reader *reader, enum ending ending);

// True if the line is a header, a notice of loss or the like.
bool take_remark(struct text_reader *reader, struct line line);
void take_stray_line(struct text_reader *reader, struct line line);

// False for a line of an HTML page outside its trace. It may shorten the line.
bool html_admits(struct text_reader *reader, struct line *line);
