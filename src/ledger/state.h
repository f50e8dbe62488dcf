// SPDX-License-Identifier: GPL-2.0-or-later
// The ledger's private state, and what its files offer each other.
#pragma once

#include "ledger/ledger.h"

#define SPAN_BATCH 256
#define HANDLER_DEPTH_LIMIT 8

// Beyond the span kinds: a thread whose life is over.
#define ACCOUNT_ENDED SPAN_KIND_COUNT
// And one that is blocked, or waiting since a wake-up that the source does not show.
#define ACCOUNT_UNSPLIT (SPAN_KIND_COUNT + 1)

#define NOT_DELIVERED UINT64_MAX

struct handler {
	uint32_t actor;
	uint32_t number;
	uint32_t kind;
};

// A thread's open span. While it is on a CPU, `kind` is SPAN_RUNNING and the CPU holds the span.
struct account {
	uint64_t since;
	uint64_t wait_began; // or WAIT_UNKNOWN
	uint64_t delivered;  // when this wait's delivery ends, or NOT_DELIVERED
	uint64_t idle_base;  // idle_elsewhere_total() when the wait's open span began
	uint32_t waker;
	uint32_t next_waiter, previous_waiter;
	uint32_t idle_group;
	uint32_t quota_group;
	int32_t syscall;
	uint16_t cpu;
	uint8_t kind;
	uint8_t kind_after_throttling;
	bool queued;       // in its CPU's list of waiters
	bool was_cut;      // part of this wait has been booked
	bool woken_on_cpu; // a wake-up found it running, and may be what ends its next block
	bool woken_again;  // a second sched_waking found it in this wait
	bool placed;       // sched_wakeup or a fork named the CPU of this wait
	bool ambiguous;    // it left as TASK_PREEMPTED_OR_IDLE
	bool owes_count;   // and that switch is in the window
	bool only_described;
	bool exiting;
	bool replaced; // its tid has gone to another thread
	bool retired;
	bool pinned; // a span named it after the window's end
	uint32_t gaps_at_switch_out;
	struct handler suspended; // a softirq that left the CPU with it, if `actor` is set
	uint32_t late_name;       // given after its end; it applies only if the thread runs again
	int32_t former_tid;       // before it took its leader's in an exec
	int32_t filed_under;      // in row_of_tid, unless another has taken its place
};

// Since the thread's last exact total.
struct unsplit {
	uint64_t held;       // inside the period, and not booked
	uint64_t elsewhere;  // outside it, or booked already
	uint64_t open;       // the part of `elsewhere` that belongs to a stretch which goes on
	uint64_t seen_waits; // the kernel's total has these too
	uint64_t credit;     // what it had counted of that stretch's wait, on moving the thread
};

// A thread's open block or, while it has none, its latest.
struct last_block {
	uint64_t began; // 0 if we did not see that
	uint64_t ended; // 0 while it is open
	uint32_t gaps;  // the ledger's, when it ended
	bool is_held;
	struct block_stacks stacks;
	struct span span;
};

struct open_turn {
	uint64_t start;
	uint64_t wait_before;
	uint32_t waker;
	uint8_t flags;
};

// A stopwatch that runs while any of its CPUs is idle.
struct idle_watch {
	uint64_t total, since;
	uint32_t idle_cpus;
};

struct throttled_group {
	uint32_t group;
	uint32_t gaps; // the ledger's, when it began
};

struct cpu {
	uint64_t since; // of the open span
	uint64_t last_event;
	uint32_t row;
	int32_t tid; // that row's, when it took the CPU
	uint16_t id;
	uint8_t depth;
	bool in_gap;
	uint32_t first_waiter;
	uint32_t spans_since_cut;
	uint32_t being_woken; // a migration of this row is the choice of its CPU, not a move
	struct open_turn turn;
	struct {
		uint64_t time;
		int32_t prev, next;
	} last_switch;

	// Set once `row` has turned up on another CPU, until this one's next event tells why.
	bool displaced;
	uint64_t displaced_at;
	// When a thread that waits for this idle CPU was woken again; 0 after its next event.
	uint64_t doubted_at;
	// A displaced thread whose switch-out here is still to come.
	uint32_t ghost;
	int32_t ghost_tid;

	uint64_t loss_before_window;
	struct handler handlers[HANDLER_DEPTH_LIMIT];
	struct idle_watch idle;
	VECTOR(uint32_t) idle_groups;
	VECTOR(struct throttled_group) throttled_groups;
	uint64_t counters_sampled[COUNTER_COUNT];
};

// The threads that share an affinity.
struct idle_group {
	struct idle_watch watch;
	struct cpuset *cpus; // NULL if its place is free
};

// What EVENT_SCENE has said before the window opens.
struct scene {
	VECTOR(struct event) items;
	VECTOR(uint32_t) rows; // of its threads, in order
};

enum phase {
	PHASE_UNOPENED, // the source's window has not begun
	PHASE_BEFORE,   // before --from
	PHASE_INSIDE,
	PHASE_AFTER, // past --to: spans that began inside are still to be decided
};

struct ledger {
	struct books books;
	struct ledger_options options;
	int status;

	uint64_t now;
	uint64_t
		next_edge; // an event at this time or later crosses an edge of the window or period
	uint64_t limit;
	enum phase phase;
	bool closed;
	unsigned wanted;        // the span kinds to send in this phase
	uint64_t *event_counts; // the books', or a scratch array outside the window
	uint64_t uncounted_events[EVENT_TYPE_LIMIT];

	uint32_t *row_of_tid;
	VECTOR(struct account) accounts;       // by row
	VECTOR(struct last_block) last_blocks; // likewise, with the option `stacks`
	uint32_t stack_quantum;
	VECTOR(struct unsplit) unsplit; // by row, as far as any needs one
	struct cpu *cpus;
	uint32_t gaps;                            // ever
	uint64_t counters_sampled[COUNTER_COUNT]; // the machine's
	uint64_t counting_since; // the origin, or that of the recording that this is a part of
	struct scene scene;
	bool saw_waking, saw_wakeup;
	bool saw_mismatch;

	struct {
		int32_t pid;
		const char *cgroup;
		uint32_t cgroup_string; // that path's id, if the source gave it
		uint8_t *elders; // a bit for each pid that others would follow into the target
	} target;

	uint64_t round, round_began;      // rounds count from 1
	VECTOR(uint64_t) round_of_string; // the last in which it was in use
	struct intern_holder holder;
	VECTOR(uint32_t) free_rows;
	uint64_t rows_ever;

	struct {
		uint32_t entered; // the name of the latest MARKER_ENTER
		bool is_open;     // the selected phase
		uint64_t depth;   // of its thread's markers, counting its own
	} marked;
	VECTOR(uint32_t) mark_of_string; // one more than the index

	VECTOR(struct idle_group) idle_groups; // the first stands for none
	VECTOR(uint32_t) idle_group_of_string; // one more than the index
	VECTOR(uint32_t) free_idle_groups;

	struct span *next_span;
	struct span spans[SPAN_BATCH];
	struct block_stacks stacks_of_spans[SPAN_BATCH];
};

static inline struct account *account_of(const struct ledger *ledger, uint32_t row)
{
	return &ledger->accounts.items[row];
}

static inline struct thread *thread_of(const struct ledger *ledger, uint32_t row)
{
	return &ledger->books.threads.items[row];
}

static inline bool kind_is_wait(unsigned kind)
{
	return kind == SPAN_WAKEUP_WAIT || kind == SPAN_PREEMPT_WAIT;
}

static inline enum span_kind kind_after_switch_out(enum task_state state)
{
	static const uint8_t kinds[TASK_STATE_COUNT] = {
		[TASK_UNDECODED] = SPAN_UNKNOWN,
		[TASK_RUNNABLE] = SPAN_PREEMPT_WAIT,
		[TASK_PREEMPTED] = SPAN_PREEMPT_WAIT,
		[TASK_SLEEPING] = SPAN_SLEEP,
		[TASK_IDLE] = SPAN_SLEEP,
		[TASK_UNINTERRUPTIBLE] = SPAN_UNINTERRUPTIBLE,
		[TASK_IOWAIT] = SPAN_IO,
		[TASK_STOPPED] = SPAN_STOPPED,
		[TASK_TRACED] = SPAN_STOPPED,
		[TASK_PARKED] = SPAN_STOPPED,
		[TASK_DEAD] = ACCOUNT_ENDED,
		[TASK_ZOMBIE] = ACCOUNT_ENDED,
		[TASK_PREEMPTED_OR_IDLE] = SPAN_UNKNOWN,
		[TASK_THROTTLED] = SPAN_PREEMPT_WAIT,
		[TASK_BLOCKED] = ACCOUNT_UNSPLIT,
	};

	return kinds[state];
}

static inline void string_in_use(struct ledger *ledger, uint32_t id)
{
	vector_grow(&ledger->round_of_string, id + 1);
	ledger->round_of_string.items[id] = MAX(ledger->round_of_string.items[id], ledger->round);
}

// forget.c. A round ends only once the spans have been flushed.
void forget_end_round(struct ledger *ledger);
void forget_hold_strings(void *context, struct intern *table);
// The last period is reported only when the source ends. These keep for good what it may name: the
// strings in use as the window ends, and whatever is in a batch of spans that is sent later.
void forget_pin_strings(struct ledger *ledger);
void forget_pin_spans(struct ledger *ledger);

// window.c
void window_open(struct ledger *ledger, uint64_t origin);
void window_advance(struct ledger *ledger, uint64_t time);
void window_begin_now(struct ledger *ledger);
void window_end_now(struct ledger *ledger);

// scene_take.c
void on_scene(struct ledger *ledger, const struct event *event);
void scene_open_window(struct ledger *ledger); // now, from the scene if there is one
void scene_release(struct ledger *ledger);

// phases.c
void phases_mark(struct ledger *ledger, uint32_t row, enum marker_kind kind, uint32_t name);
void on_marker(struct ledger *ledger, const struct cpu *cpu, const struct event *event);
int phases_explain_absence(const struct ledger *ledger, struct error *error);

// rows.c. Adding a row moves the others in memory.
void rows_create(struct ledger *ledger);
void rows_release(struct ledger *ledger);
void row_clear(struct ledger *ledger, uint32_t row, int32_t tid);
uint32_t row_add(struct ledger *ledger, int32_t tid);
void row_end(struct ledger *ledger, uint32_t row);
// It ran and exited out of our sight, at a time that we do not know.
void row_end_unseen(struct ledger *ledger, uint32_t row);
void row_revive(struct ledger *ledger, uint32_t row);
void on_fork(struct ledger *ledger, const struct event *event);
void on_unseen_fork(struct ledger *ledger, const struct event *event);
void on_description(struct ledger *ledger, const struct event *event);

static inline uint32_t row_of(struct ledger *ledger, int32_t tid)
{
	uint32_t row = ledger->row_of_tid[tid];

	return likely(row) ? row : row_add(ledger, tid);
}

// exec.c
void on_exec(struct ledger *ledger, const struct event *event);
bool exec_explains_switch_out(struct ledger *ledger, const struct cpu *cpu,
			      const struct event *event);
bool exec_explains_switch_in(struct ledger *ledger, uint32_t row);
uint32_t exec_row_of_current(struct ledger *ledger, const struct cpu *cpu, int32_t tid);

// target.c
void target_set(struct ledger *ledger, int32_t pid, const char *cgroup);
void target_consider(struct ledger *ledger, uint32_t row);
void target_reconsider(struct ledger *ledger, uint32_t row); // and with it, its descendants
void target_inherit(struct ledger *ledger, uint32_t child, uint32_t parent);
void target_release_pid(struct ledger *ledger, uint32_t row);
void target_find_descendants(struct ledger *ledger);

// switches.c
void on_switch(struct ledger *ledger, struct cpu *cpu, const struct event *event);
void cpu_name_thread(struct ledger *ledger, struct cpu *cpu, int32_t tid);
void settle_ambiguous(struct ledger *ledger, uint32_t row, enum span_kind kind);

// wakeups.c
uint32_t on_waking(struct ledger *ledger, const struct event *event); // returns the row
void on_wakeup(struct ledger *ledger, const struct event *event);
void on_migrate(struct ledger *ledger, const struct cpu *cpu, const struct event *event);
void on_present(struct ledger *ledger, const struct event *event);

// delivery.c
void delivery_enqueue(const struct ledger *ledger, struct account *account);
void delivery_leave_idle(const struct ledger *ledger, const struct cpu *cpu);

// For a thread that no longer waits for an idle CPU to wake up.
static inline void delivery_end(const struct ledger *ledger, struct account *account)
{
	if (account->delivered != NOT_DELIVERED)
		account->delivered = MIN(account->delivered, ledger->now);
}

// interrupts.c
void on_handler_entry(struct ledger *ledger, struct cpu *cpu, const struct event *event);
void on_handler_exit(struct ledger *ledger, struct cpu *cpu, const struct event *event);
void on_nmi(struct ledger *ledger, struct cpu *cpu, const struct event *event);
void handlers_switch_out(struct ledger *ledger, struct cpu *cpu);

// loss.c
void on_lost(struct ledger *ledger, const struct event *event);
void cpu_lose(struct ledger *ledger, struct cpu *cpu, uint64_t events);
void cpu_blind(struct ledger *ledger, struct cpu *cpu);
void cpu_settle_doubt(struct ledger *ledger, struct cpu *cpu);
void cpu_displace(struct ledger *ledger, struct cpu *cpu);
void cpu_settle_displaced(struct ledger *ledger, struct cpu *cpu, const struct event *next_event);

// throttle.c. A throttled thread stays in its CPU's list of waiters.
void on_throttle(struct ledger *ledger, const struct event *event);
// Makes a wait's open span, from its start, a throttled one.
void throttle_hold(struct ledger *ledger, uint32_t row);
// The same if the thread's group is throttled on that CPU.
void throttle_check(struct ledger *ledger, const struct cpu *cpu, uint32_t row);
void throttle_release(struct ledger *ledger, uint32_t row);
// For a throttled thread that runs, although we saw no refill.
void throttle_contradict(struct ledger *ledger, uint32_t row);

// stacks.c, with the option `stacks`
struct last_block *last_block_of(struct ledger *ledger, uint32_t row);
void stacks_leave_cpu(struct ledger *ledger, uint32_t row);
void stacks_find_blocked(struct ledger *ledger, uint32_t row); // in a snapshot
void stacks_hold_block(struct ledger *ledger); // takes back the latest span, if it has to wait
void stacks_end_period(struct ledger *ledger);
void on_stack(struct ledger *ledger, const struct event *event);
void stacks_keep(const struct ledger *ledger, struct keeper *keeper);
void stacks_forget(struct ledger *ledger, uint32_t row);

// unsplit.c
struct unsplit *unsplit_of(struct ledger *ledger, uint32_t row);
void unsplit_hold(struct ledger *ledger, uint32_t row, unsigned flags); // in place of booking it
void unsplit_note_turn(struct ledger *ledger, const struct cpu *cpu);   // one that has just begun
void unsplit_end_period(struct ledger *ledger);
void unsplit_forget(struct ledger *ledger, uint32_t row);
void on_wait_total(struct ledger *ledger, const struct event *event);

// notes.c
void note_event(struct ledger *ledger, struct cpu *cpu, const struct event *event);
void on_counter(struct ledger *ledger, const struct event *event);

// idle.c
void idle_set_affinity(struct ledger *ledger, uint32_t row);
void idle_change(struct ledger *ledger, struct cpu *cpu, bool idle);
uint64_t idle_elsewhere_total(const struct ledger *ledger, const struct account *account);
void idle_forget_waits(struct ledger *ledger, const struct cpu *cpu);
void idle_forget_groups(struct ledger *ledger); // that no thread is in
void idle_release(struct ledger *ledger);
