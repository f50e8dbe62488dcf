// SPDX-License-Identifier: GPL-2.0-or-later
// One event's text, parsed. Parsing has no effects, so a broken line can be tried in several ways.
#pragma once

#include "source/import/import.h"
#include "source/text/scan.h"

enum parsed {
	PARSED_NOTHING, // no event begins here
	PARSED_START,   // one does, but its rest is missing or makes no sense
	PARSED_WHOLE,
};

// How much more of the text there may be.
enum ending {
	MAY_GO_ON,  // on the next line
	HAS_ENDED,  // so the shorter shapes of old kernels may be tried
	MAY_BE_CUT, // it is the file's end, so its last value may lack digits
};

enum dialect {
	DIALECT_FTRACE,
	DIALECT_PERF,
	DIALECT_LTTNG,
	DIALECT_PERF_CTF,
};

enum entry_kind {
	ENTRY_EVENT,
	ENTRY_LOSS,         // FIELD_NUMBER is the count
	ENTRY_NAMING,       // FIELD_TID, FIELD_PID and FIELD_NAME
	ENTRY_NO_EVENT,     // it has a time, but is not part of the window
	ENTRY_RUN_TOGETHER, // the line holds more than one, or the end of another
};

struct entry {
	struct record record;
	enum entry_kind kind;
	enum dialect dialect;
	bool has_count_for_time;
	struct line task;   // all that stands before the tid, which ends with the thread's name
	bool task_is_short; // it is cut to 8 bytes

	// babeltrace may give only the time of day, and the time since the event before.
	bool has_wall_time;
	uint64_t delta; // or UINT64_MAX
	char unescaped[2][256];
};
