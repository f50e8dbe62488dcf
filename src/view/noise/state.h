// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The state of the view `noise`. A CPU's spans and calls become labelled pieces (pieces.c). They
 * wait until the ledger has said who wanted the CPU meanwhile, and are then added up by source
 * (sources.c). A thread's own spans make its interruptions, whose contents are those pieces
 * (episodes.c).
 */
#pragma once

#include "base/hash.h"
#include "view/noise/requests.h"
#include "view/noise/tick.h"
#include "view/view.h"

// What may be open on a CPU at once, the outermost first.
enum level {
	LEVEL_THREAD,
	LEVEL_SOFT,
	LEVEL_HARD,
	LEVEL_INNER, // Arm's IPIs, inside their interrupt
	LEVEL_STRAY, // an NMI, or a call in an interrupt that the source does not show
	LEVEL_COUNT,
};

enum piece_flags {
	PIECE_BEGINS = BIT(0),  // a turn, a handler, or a further call in one
	PIECE_ENTERS = BIT(1),  // a turn or a handler
	PIECE_PROGRAM = BIT(2), // `row` is selected
	PIECE_UNTIMED = BIT(3),
};

// It starts where the one before it ends.
struct piece {
	uint64_t to;
	uint64_t vacant; // the CPU's idle and unknown time so far
	uint32_t row;
	uint8_t kind, level, flags;
	struct label label;
};

struct activity {
	uint32_t actor;
	uint8_t flags; // for its next piece
	bool called;
	bool returned; // from its last call
	struct label label;
};

struct source_key {
	uint32_t row; // of a task, unless it is one of a crowd
	uint16_t cpu;
	uint8_t kind;
	bool own;
	struct label label; // without the origin's tid and CPU
};

// Finds the gap that most gaps are close to, by a majority vote.
struct rhythm {
	uint64_t last_start, gaps;
	uint64_t candidate, votes, hits, hit_ns;
};

struct noise_source {
	UT_hash_handle hh;
	struct source_key key;
	struct origin origin; // with the tid and CPU where they were always the same
	int32_t tid;
	uint32_t row; // of a task; ROW_NOBODY once several have shared the source
	// A task that runs no function has one source for all its wakers. `origin` is the one that
	// most share, if there is such.
	bool has_other_wakers;
	uint64_t votes;
	uint64_t count, entries, ns, longest, longest_at;
	bool timed;
	struct rhythm rhythm;
};

// One turn, handler or call, as its pieces are added up.
struct occurrence {
	uint64_t from, ns, ns_before; // the last is its time in earlier periods
	uint32_t row;
	uint8_t kind, flags;
	bool counts, counted;
	struct label label;
};

#define MAIN_SHARE_MIN 4 // a CPU's program has one part in so many of the period
#define EPISODE_PARTS 4

struct episode {
	uint64_t from, ns;
	uint32_t row; // who was interrupted; ROW_IDLE for an idle CPU
	uint16_t cpu;
	uint8_t part_count;
	bool partial; // there was more in it
	struct episode_part {
		uint64_t ns;
		uint32_t name, function, count;
		uint8_t kind;
		bool nested;
	} parts[EPISODE_PARTS];
};

struct open_episode {
	uint64_t from, to, ns;
	uint64_t arrived; // on `cpu`
	uint16_t cpu;
	bool ends_in_interrupt;
	bool lapsed; // only a softirq of the tick can still belong to it
};

struct stretch {
	uint64_t ns, at;
};

// A thread's dealings with one CPU. Where threads are selected, they all share one.
struct guest {
	UT_hash_handle hh;
	uint32_t row;
	uint16_t cpu;
	uint64_t running, unseen; // the last is the longest gap in what we saw of it
	struct stretch quiet;
	struct stretch fled; // the longest interruption that went on elsewhere, up to the move
	VECTOR(struct episode) worst; // longest first
};

struct interval {
	uint64_t from, to;
};

struct noise_cpu {
	unsigned id;
	bool selected;
	struct activity open[LEVEL_COUNT];
	uint8_t level, depth; // of its latest span; and the innermost open
	bool in_call_ipi, was_seen;
	uint32_t row;
	uint64_t end, vacant;

	VECTOR(struct piece) pieces;
	uint64_t start;
	size_t added_up;
	// When some selected thread waited for it. They are in order, and do not overlap.
	VECTOR(struct interval) waits;
	size_t waits_passed;
	struct occurrence occurrences[LEVEL_COUNT];

	struct guest *guests, *quiet_for;
	size_t guests_kept; // by the last sweep
	struct guest home;  // the selected threads' or, without any, the idle task's
	struct guest crowd; // stands for the threads that came when there was no more room
	uint64_t quiet_from, vacant_from;
	bool wanted;
	struct open_episode busy;
	uint64_t wakeup_ns, unknown_ns;
	struct tick tick;
};

struct noise_thread {
	struct origin waker; // for its next turn
	uint32_t function;   // a work item that goes on there
	uint32_t waker_actor;
	struct origin next_waker;     // from the latest event, whose actor that is
	struct noise_cpu *wanted_cpu; // unless it is blocked
	struct guest *guest;          // the last one
	uint64_t guest_cpus;          // a bit for each CPU that has it as a guest, modulo 64
	uint64_t crowd_ns;            // its running time on the others
	struct open_episode episode;
};

struct noise {
	const struct view_request *request;
	const struct books *books;
	bool by_thread; // threads are selected, and only what kept them from a CPU is noise
	bool saw_clock, saw_tick, program_slept;
	struct cpuset judged; // by --max-noise: those that have had `judged_rank`, the best so far
	uint8_t judged_rank;
	size_t worst_room;

	struct roles roles;
	struct requests requests;
	VECTOR(struct noise_cpu *) cpus;
	VECTOR(struct noise_thread) threads; // by row
	struct noise_source *sources;
	size_t task_sources, interrupt_sources;
	bool short_of_room; // so further causes were not told apart
	size_t guest_count;
	uint64_t most_crowd_ns; // of any one thread
};

static inline enum role noise_role(struct noise *noise, uint32_t name)
{
	return role_of(&noise->roles, noise->books, name);
}

static inline bool noise_selects(const struct noise *noise, uint32_t row)
{
	return noise->by_thread &&
	       selection_has_thread(noise->request->selection, noise->books, row);
}

static inline bool noise_sees_ticks(const struct noise *noise)
{
	return noise->saw_clock || noise->saw_tick;
}

static inline bool piece_is_vacant(const struct piece *piece)
{
	return piece->kind == SPAN_IDLE || piece->kind == SPAN_CPU_UNKNOWN;
}

static inline uint64_t piece_from(const struct noise_cpu *cpu, size_t index)
{
	return index ? cpu->pieces.items[index - 1].to : cpu->start;
}

// pieces.c
void pieces_add_span(struct noise *noise, struct noise_cpu *cpu, const struct span *span);
void pieces_add_event(struct noise *noise, struct noise_cpu *cpu, const struct span *span);
void pieces_end_turn(struct noise *noise, struct noise_cpu *cpu, const struct span *turn);
// The first piece that ends after `time`, or their count.
size_t pieces_find(const struct noise_cpu *cpu, uint64_t time);

// sources.c
void sources_add_wait(struct noise_cpu *cpu, uint64_t from, uint64_t to);
// Adds up and drops the pieces that no wait can reach any more.
void sources_make_room(struct noise *noise, struct noise_cpu *cpu);
void sources_end_period(struct noise *noise, struct noise_cpu *cpu);
void source_add_origin(struct noise_source *source, const struct origin *origin, uint64_t votes);
uint64_t rhythm_period(const struct rhythm *rhythm); // 0 unless it is regular
struct guest *guest_of(struct noise *noise, struct noise_cpu *cpu, uint32_t row);

// episodes.c. `cpu` is NULL for a span on none that is selected.
void episodes_add_span(struct noise *noise, struct noise_cpu *cpu, const struct span *span);
void episodes_add_cpu_span(struct noise *noise, struct noise_cpu *cpu, const struct span *span);
void episodes_end_turn(struct noise *noise, uint32_t row);
void episodes_end_period(struct noise *noise);
