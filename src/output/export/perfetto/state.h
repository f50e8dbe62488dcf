// SPDX-License-Identifier: GPL-2.0-or-later
// What the parts of the Perfetto export share: perfetto.c writes packets, the others fill them.
#pragma once

#include "output/export/export.h"
#include "output/export/perfetto/protobuf.h"

#define OPEN_HANDLER_LIMIT 8
// In a gap, each CPU runs a stand-in of its own, as no thread runs on two.
#define STAND_IN_TID_BASE TID_LIMIT

// Field numbers of FtraceEvent, from Perfetto's protos/perfetto/trace.
enum {
	FTRACE_PRINT = 3,
	FTRACE_SWITCH = 4,
	FTRACE_WAKEUP = 17,
	FTRACE_BLOCKED_REASON = 18,
	FTRACE_WAKING = 20,
	FTRACE_SOFTIRQ_ENTRY = 24,
	FTRACE_SOFTIRQ_EXIT = 25,
	FTRACE_IRQ_ENTRY = 36,
	FTRACE_IRQ_EXIT = 37,
	FTRACE_WAKEUP_NEW = 114,
	FTRACE_NEW_TASK = 235,
	FTRACE_EXEC = 237,
	FTRACE_EXIT = 238,
	FTRACE_FORK = 239,
	FTRACE_FREE = 240,
	FTRACE_MIGRATE = 491,
};

// Of a CPU. Around an exec, the tid may not be the row's own.
struct occupant {
	uint32_t row;
	int32_t tid;
};

// As Perfetto will have it, from the events so far.
struct shown_thread {
	bool is_runnable; // or running
	bool has_left;
	uint16_t left_cpu;
};

// Whether it made a thread or a process is told only after it.
struct held_fork {
	struct event event; // its `current` is set
	uint32_t parent, child;
};

struct cpu_stream {
	struct held_fork fork; // if `child` is set
	struct line events;
	uint64_t latest, unknown_until;
	uint32_t leaver;       // the row of the turn that the coming switch ends
	struct occupant shown; // in Perfetto, if `is_shown`
	bool is_shown, has_begun, follows_gap;
	unsigned depth;
	struct event exits[OPEN_HANDLER_LIMIT]; // of the handlers that are open
};

struct perfetto {
	VECTOR(struct cpu_stream) cpus;
	VECTOR(struct shown_thread) threads; // by row
	VECTOR(char *) texts;                // by string id
	struct line payload, message, packet;
	struct span last_block; // or unknown stretch
	bool has_system_info, has_waking;
};

// A string of the source, made harmless.
const char *perfetto_text(struct perfetto *perfetto, const struct books *books, uint32_t id);

// Wraps the payload in an ftrace event of this type, in the CPU's bundle.
void perfetto_add_event(struct export *export, unsigned cpu, uint64_t time, int32_t tid,
			unsigned type);

// The same for an event that the source does not have, and that our reader will pass over. Its time
// may lie in the past.
void perfetto_add_inferred(struct export *export, unsigned cpu, uint64_t time, int32_t tid,
			   unsigned type);

// These two fill the payload.
void perfetto_put_switch(struct export *export, const struct books *books, unsigned cpu,
			 struct occupant leaver, enum task_state state, struct occupant next);
void perfetto_put_queueing(struct export *export, const struct books *books, uint32_t row,
			   int32_t tid, unsigned cpu);

// Has Perfetto show `next` on the CPU, unless it does already.
void perfetto_infer_switch(struct export *export, const struct books *books, unsigned cpu,
			   uint64_t time, struct occupant next);

void perfetto_infer_gap(struct export *export, const struct books *books, const struct span *gap);

// For a fork that may have made a thread or a process.
void perfetto_infer_birth(struct export *export, const struct books *books,
			  const struct held_fork *fork);

// For a block that no wake-up ended.
void perfetto_infer_reason(struct export *export, const struct books *books,
			   const struct span *block);

// For a wait of a thread that Perfetto does not take for runnable.
void perfetto_infer_waking(struct export *export, const struct books *books,
			   const struct span *wait);

// Adds the ftrace events that stand for a SPAN_EVENT.
void perfetto_take_event(struct export *export, const struct books *books, const struct span *span);

// Adds one that was held, before anything else of its CPU.
void perfetto_add_fork(struct export *export, const struct books *books, struct held_fork *fork);

// As if the thread had written to trace_marker.
void perfetto_add_line(struct export *export, unsigned cpu, uint64_t time, int32_t tid,
		       const char *line);

// Perfetto would keep a handler open for good, and draw all later ones inside it.
void perfetto_close_handlers(struct export *export, const struct books *books, unsigned cpu,
			     uint64_t time, int32_t tid);
