// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The importer's inside. A record passes these stages:
 *
 *   record.c      survey.c                    translate.c
 *   checks it  -> holds the trace's start  -> sends events
 *                 to see what it can show
 */
#pragma once

#include "source/import/import.h"
#include "source/import/step.h"
#include "source/import/threads.h"
#include "source/stack_text.h"

// Which switches the trace holds.
enum coverage {
	COVERS_ALL,
	COVERS_OWN_SWITCHES, // those of certain threads, in and out: ftrace with a pid filter
	COVERS_OWN_EXITS,    // only those in which they leave: perf without -a
};

// Interrupt time needs both an entry and its exit.
enum {
	PAIR_HAS_ENTRY = BIT(0),
	PAIR_HAS_EXIT = BIT(1),
	PAIR_WHOLE = PAIR_HAS_ENTRY | PAIR_HAS_EXIT,
};

struct known_cpu {
	int32_t running, last_to_leave; // or TID_UNKNOWN
	uint64_t last_time;
	bool in_untimed_handler; // one whose exit the trace lacks may still be running
};

struct handler_memo {
	struct text_memo text;
	const struct tracepoint *tracepoint; // these three, for one that has no name in the file
	uint32_t number, name;
};

#define HANDLER_MEMOS 256

// Steps that wait for a sched_blocked_reason.
struct reasons {
	struct step *ring; // NULL if the trace has no such events
	size_t first, count;
	uint64_t missing; // blocks that got none
};

// Steps that wait in case a stack tells their context.
struct delayed_steps {
	struct step *ring; // NULL if the trace has no such stacks
	size_t first, count;
};

struct imported_stacks {
	struct step (*latest)[2]; // each CPU's last two records, newest first; NULL if of no use
	size_t held;
	bool are_wanted; // else they only tell contexts

	// The one that a reader is at.
	struct step step;
	struct stack_text text;
	unsigned frame_count;
	bool has_name, follows_unnamed, seeks_context;
};

struct importer {
	struct source *source;
	char *name;
	enum tracer tracer;
	enum import_scope scope;
	struct state_decoder states;

	// Steps wait here at the start, and again to see whether a new kind of handler has exits.
	bool holding, surveyed, has_begun;
	VECTOR(struct step) held;
	size_t held_switches;
	struct delayed_steps delayed;
	struct reasons reasons;
	struct imported_stacks stacks;

	// What the trace can show.
	unsigned meanings; // a BIT() for each that is declared or held
	uint8_t pairs[TRACEPOINT_PAIR_LIMIT], pair_kinds[TRACEPOINT_PAIR_LIMIT];
	enum coverage coverage;
	bool has_timer_device;
	bool has_local_ids; // the ids outside the payloads are those of a pid namespace
	bool any_cpu_late;
	struct cpuset late_cpus, declared_cpus;
	struct cpuset silent_cpus; // late ones that were given work, but showed none of it

	uint64_t records, switches, invalid_records, undecoded_states, early_losses, last_time;
	uint64_t unnamed_calls;
	const char *first_invalid; // a tracepoint's name

	struct handler_memo handler_memos[HANDLER_MEMOS];
	struct known_cpu cpus[CPU_LIMIT];
	struct thread_table threads;
};

static inline bool is_cpu(int64_t cpu)
{
	return (uint64_t)cpu < CPU_LIMIT;
}

static inline bool is_tid(int64_t tid)
{
	return (uint64_t)tid < TID_LIMIT;
}

static inline bool has_meaning(const struct importer *importer, enum meaning meaning)
{
	return importer->meanings & BIT(meaning);
}

static inline struct known_thread *known_thread(struct importer *importer, int32_t tid)
{
	return thread_table_get(&importer->threads, tid);
}

// For a step whose author we name: a wake-up or a request.
static inline enum event_context context_of_step(const struct importer *importer,
						 const struct step *step)
{
	if (step->context != CONTEXT_UNKNOWN)
		return step->context;
	return importer->source->knows & KNOWS_ALL_INTERRUPTS &&
			       !importer->cpus[step->cpu].in_untimed_handler
		       ? CONTEXT_UNKNOWN
		       : CONTEXT_IN_DOUBT;
}

static inline struct event *send_event(struct importer *importer, const struct step *step,
				       enum event_type type)
{
	struct event *event = source_next(importer->source);

	*event = (struct event){
		.time = step->time,
		.type = type,
		.context = step->context,
		.cpu = step->cpu,
		.current = step->current,
	};
	return event;
}

// A switch-out whose switch-in we may not see starts a time that we know nothing about.
static inline bool sees_switch_ins(const struct importer *importer)
{
	return importer->coverage != COVERS_OWN_EXITS ||
	       (has_meaning(importer, MEANS_SWITCH_IN) && !importer->has_local_ids);
}

static inline bool sees_exits(const struct importer *importer)
{
	return importer->meanings & (BIT(MEANS_EXIT) | BIT(MEANS_LETS_GO));
}

static inline bool is_insider(struct importer *importer, int32_t tid)
{
	return tid > TID_IDLE && known_thread(importer, tid)->traced;
}

// Keeps a step until there are enough for the next function.
void survey_hold(struct importer *importer, const struct step *step);

// Learns from the held steps, translates them, and stops holding.
void survey_and_translate(struct importer *importer);

// Decides `coverage`, and who is traced.
void survey_coverage(struct importer *importer);
void note_insiders(struct importer *importer, const struct step *step);

// Sets the source's knowledge from `meanings` and `pairs`.
void note_knowledge(struct importer *importer);

// causes.c. The first makes a step of an event that says too little one that means nothing.
void fill_cause(struct importer *importer, const struct record *record, struct step *step);
// Takes an EVENT_SEEN for the step, and makes of it what it can.
void translate_cause(struct importer *importer, const struct step *step, struct event *event);

void translate(struct importer *importer, const struct step *step);
void translate_life(struct importer *importer, const struct step *step);
void translate_stack(struct importer *importer, const struct step *step);
void translate_end(struct importer *importer);

void reasons_begin(struct importer *importer);
void reasons_pass(struct importer *importer, const struct step *step);
void reasons_end(struct importer *importer);

// contexts.c
enum event_context context_of_frame(struct text name); // of a kernel frame and all that it called
bool shows_all_interrupts(const struct importer *importer);
void contexts_survey(struct importer *importer);
void contexts_pass(struct importer *importer, const struct step *step);
void contexts_end(struct importer *importer);

static inline void pass_with_context(struct importer *importer, const struct step *step)
{
	if (unlikely(importer->reasons.ring))
		reasons_pass(importer, step);
	else
		translate(importer, step);
}

// Takes a step that the survey is done with.
static inline void pass_surveyed(struct importer *importer, const struct step *step)
{
	if (unlikely(importer->delayed.ring))
		contexts_pass(importer, step);
	else
		pass_with_context(importer, step);
}

static inline void import_step(struct importer *importer, const struct step *step)
{
	bool is_new_handler =
		step->meaning == MEANS_ENTRY && !(importer->pairs[step->pair] & PAIR_HAS_ENTRY);

	if (unlikely(importer->holding || is_new_handler))
		survey_hold(importer, step);
	else
		pass_surveyed(importer, step);
}
