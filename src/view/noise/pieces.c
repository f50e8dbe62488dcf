// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Labels a CPU's time. A turn or a handler that makes several calls is cut where the second and
 * later ones begin, so each call has the time up to the next.
 */
#include "ledger/ledger.h"
#include "view/groups.h"
#include "view/noise/state.h"

#define PIECE_ROOM (2 * WAIT_OVERLAP_LIMIT)
#define AFTERMATH_NS NS_PER_MS
#define FRESH (PIECE_BEGINS | PIECE_ENTERS)

static inline struct piece *add_piece(struct noise *noise, struct noise_cpu *cpu, unsigned level,
				      unsigned kind, uint64_t to)
{
	if (unlikely(cpu->pieces.count == cpu->pieces.capacity)) {
		if (cpu->pieces.count >= PIECE_ROOM) {
			sources_make_room(noise, cpu);
		} else {
			cpu->pieces.capacity = MAX(2 * cpu->pieces.capacity, PIECE_ROOM / 64);
			cpu->pieces.items = xreallocarray(cpu->pieces.items, cpu->pieces.capacity,
							  sizeof(struct piece));
		}
	}

	struct piece *piece = &cpu->pieces.items[cpu->pieces.count++];
	struct activity *activity = &cpu->open[level];

	__builtin_prefetch(piece + 2, 1); // the processor cannot follow hundreds of such streams
	piece->to = to;
	piece->row = cpu->row;
	piece->kind = kind;
	piece->level = level;
	piece->flags = activity->flags | (noise_selects(noise, cpu->row) ? PIECE_PROGRAM : 0);
	piece->label = activity->label;
	if (piece_is_vacant(piece))
		cpu->vacant += to - cpu->end;
	else if (level == LEVEL_THREAD)
		piece->label.name = noise->books->threads.items[cpu->row].name;
	piece->vacant = cpu->vacant;
	activity->flags = 0;
	cpu->end = to;
	return piece;
}

size_t pieces_find(const struct noise_cpu *cpu, uint64_t time)
{
	size_t low = 0, high = cpu->pieces.count;

	// Most waits are short, so come from the end in growing steps.
	for (size_t step = 2; step < high; step *= 2) {
		if (cpu->pieces.items[high - step].to <= time) {
			low = high - step;
			break;
		}
		high -= step;
	}
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (cpu->pieces.items[middle].to <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static inline void seat(struct noise *noise, struct noise_cpu *cpu, uint32_t row)
{
	const struct noise_thread *thread = &noise->threads.items[row];

	if (likely(cpu->row == row))
		return;
	cpu->row = row;
	cpu->open[LEVEL_THREAD] = (struct activity){
		.actor = row,
		.flags = FRESH,
		.called = thread->function,
		.label = { .function = thread->function, .origin = thread->waker },
	};
}

static void open_handler(struct noise_cpu *cpu, unsigned level, uint32_t actor)
{
	cpu->open[level] = (struct activity){ actor, FRESH, .label.name = actor & ACTOR_ID_MASK };
}

// ksoftirqd's own time goes by its first softirq, and its softirqs say where they ran.
static void open_softirq(struct noise *noise, struct noise_cpu *cpu, uint32_t actor)
{
	uint32_t name = noise->books->threads.items[cpu->row].name;
	struct label *thread = &cpu->open[LEVEL_THREAD].label;

	open_handler(cpu, LEVEL_SOFT, actor);
	if (noise_role(noise, name) != ROLE_SOFT_THREAD)
		return;
	cpu->open[LEVEL_SOFT].label.detail = name;
	thread->detail = thread->detail ?: actor & ACTOR_ID_MASK;
}

// A span can be of a handler whose entry came before the window, or in the thread's last turn.
static unsigned level_of_interrupt(struct noise *noise, struct noise_cpu *cpu,
				   const struct span *span)
{
	if (span->kind == SPAN_SOFTIRQ) {
		if (unlikely(cpu->open[LEVEL_SOFT].actor != span->cause))
			open_softirq(noise, cpu, span->cause);
		return LEVEL_SOFT;
	}
	if (cpu->depth == LEVEL_INNER && cpu->open[LEVEL_INNER].actor == span->cause)
		return LEVEL_INNER;
	if (likely(cpu->depth >= LEVEL_HARD && cpu->open[LEVEL_HARD].actor == span->cause))
		return LEVEL_HARD;

	bool is_nmi = noise_role(noise, span->cause & ACTOR_ID_MASK) == ROLE_NMI;

	open_handler(cpu, is_nmi ? LEVEL_STRAY : LEVEL_HARD, span->cause);
	return is_nmi ? LEVEL_STRAY : LEVEL_HARD;
}

// The ledger has the last word on time that we cut at a call.
static void revise_early_pieces(struct noise_cpu *cpu, const struct span *span)
{
	for (size_t i = MAX(pieces_find(cpu, span->from), cpu->added_up); i < cpu->pieces.count;
	     i++) {
		struct piece *piece = &cpu->pieces.items[i];

		piece->to = MIN(piece->to, span->to);
		if (span->kind == SPAN_CPU_UNKNOWN && !(piece->flags & PIECE_UNTIMED)) {
			piece->kind = SPAN_CPU_UNKNOWN;
			cpu->vacant += piece->to - piece_from(cpu, i);
		}
		piece->vacant = cpu->vacant;
	}
	cpu->end = MIN(cpu->end, span->to);
}

// An IPI for calls that made none ran an irq_work from another CPU, which has no event.
static void end_call_ipi(struct noise *noise, struct noise_cpu *cpu, unsigned level)
{
	struct activity *ipi = &cpu->open[level];
	bool is_bare = !ipi->called && noise->books->knows & KNOWS_IPI_CALLS;

	requests_end_ipi(&noise->requests, cpu->id, is_bare ? &ipi->label : NULL);
	cpu->in_call_ipi = false;
	if (is_bare && cpu->pieces.count && cpu->pieces.items[cpu->pieces.count - 1].level == level)
		cpu->pieces.items[cpu->pieces.count - 1].label = ipi->label;
}

void pieces_add_span(struct noise *noise, struct noise_cpu *cpu, const struct span *span)
{
	unsigned level = LEVEL_THREAD;

	seat(noise, cpu, span->row);
	if (unlikely(span->from < cpu->end))
		revise_early_pieces(cpu, span);
	if (span->kind == SPAN_HARDIRQ || span->kind == SPAN_SOFTIRQ)
		level = level_of_interrupt(noise, cpu, span);
	if (unlikely(cpu->in_call_ipi) && level < cpu->depth)
		end_call_ipi(noise, cpu, cpu->depth);
	if (likely(level != LEVEL_STRAY))
		cpu->level = cpu->depth = level;
	if (unlikely(span->kind == SPAN_CPU_UNKNOWN) && span->to > span->from)
		tick_on_gap(&cpu->tick, span->from, span->to, noise_sees_ticks(noise));
	if (unlikely(span->to - span->from > NS_PER_MS) && span->kind == SPAN_RUNNING &&
	    noise_sees_ticks(noise))
		tick_on_long_run(&cpu->tick, span->to - span->from);
	if (unlikely(span->flags & SPAN_END_UNSEEN))
		requests_forget(&noise->requests);
	add_piece(noise, cpu, level, span->kind, span->to);
}

void pieces_end_turn(struct noise *noise, struct noise_cpu *cpu, const struct span *turn)
{
	struct noise_thread *thread = &noise->threads.items[turn->row];
	const struct activity *activity = &cpu->open[LEVEL_THREAD];

	if (turn->row == ROW_IDLE && cpu->tick.state == TICK_STOPPED && !cpu->tick.full)
		tick_on_idle_exit(&cpu->tick, turn->to);
	if (unlikely(noise->requests.broadcasts.count))
		requests_end_broadcast(&noise->requests, cpu->id);
	// A work item may go on in the thread's next turn.
	thread->function = STRING_NONE;
	if (unlikely(activity->called) && !activity->returned && !activity->label.detail &&
	    !(turn->flags & SPAN_END_UNSEEN))
		thread->function = activity->label.function;
	if (!turn->involuntary)
		thread->waker = (struct origin){ 0 };
	else if (activity->actor == turn->row)
		thread->waker = activity->label.origin;
	cpu->open[LEVEL_SOFT].actor = 0;
	seat(noise, cpu, ROW_NOBODY);
	cpu->open[LEVEL_THREAD].flags = FRESH;
}

static void on_entry(struct noise *noise, struct noise_cpu *cpu, const struct span *span)
{
	const struct event *event = span->event;
	uint32_t name = event->handler.name;

	if (event->handler.kind == HANDLER_SOFTIRQ) {
		open_softirq(noise, cpu, ACTOR_SOFTIRQ | name);
		cpu->depth = LEVEL_SOFT;
		return;
	}

	enum role role = noise_role(noise, name);

	cpu->depth = cpu->level >= LEVEL_HARD ? LEVEL_INNER : LEVEL_HARD;
	open_handler(cpu, cpu->depth, ACTOR_HARDIRQ | name);

	struct label *label = &cpu->open[cpu->depth].label;

	if (role == ROLE_CLOCK) {
		noise->saw_clock = true;
		if (!noise->saw_tick)
			tick_on_doubt(&cpu->tick, span->to, true);
	} else if (event->handler.kind == HANDLER_DEVICE) {
		label->detail = event->handler.number + 1;
	} else if (role >= ROLE_RESCHEDULE && role <= ROLE_IRQ_WORK) {
		requests_begin_ipi(&noise->requests, cpu->id, role, label);
		cpu->in_call_ipi = role == ROLE_CALL_IPI;
	}
}

// The level at which an event's actor is at work, or LEVEL_STRAY for an interrupt that we lack.
static unsigned level_of_actor(const struct noise_cpu *cpu, uint32_t actor)
{
	if (actor_is_row(actor))
		return LEVEL_THREAD;
	for (unsigned level = cpu->depth; level > LEVEL_THREAD; level--)
		if (cpu->open[level].actor == actor)
			return level;
	return LEVEL_STRAY;
}

static struct origin origin_of(const struct noise *noise, const struct noise_cpu *cpu,
			       uint32_t actor)
{
	struct origin origin = { actor & ACTOR_ID_MASK, .tid = TID_UNKNOWN, .cpu = cpu->id,
				 .link = LINK_WOKEN };
	unsigned level = level_of_actor(cpu, actor);

	if (actor < ROW_FIRST)
		return (struct origin){ 0 };
	if (level != LEVEL_STRAY && cpu->open[level].called && !cpu->open[level].returned &&
	    !(level == LEVEL_THREAD && cpu->open[level].label.detail))
		origin.function = cpu->open[level].label.function;
	if (level == LEVEL_THREAD) {
		origin.by = noise->books->threads.items[actor].name;
		origin.tid = noise->books->threads.items[actor].tid;
	} else {
		origin.kind = actor & ACTOR_SOFTIRQ ? SPAN_SOFTIRQ : SPAN_HARDIRQ;
	}
	return origin;
}

static unsigned kind_at(unsigned level)
{
	if (level == LEVEL_THREAD)
		return SPAN_RUNNING;
	return level == LEVEL_SOFT ? SPAN_SOFTIRQ : SPAN_HARDIRQ;
}

static void cut_early(struct noise *noise, struct noise_cpu *cpu, unsigned level, uint64_t now)
{
	unsigned kind = kind_at(level);

	if (level == LEVEL_THREAD && cpu->row < ROW_FIRST)
		kind = cpu->row == ROW_IDLE ? SPAN_IDLE : SPAN_CPU_UNKNOWN;
	add_piece(noise, cpu, level, kind, MAX(now, cpu->end));
}

// It can be counted, but its time stays with whatever it cut into.
static void add_untimed(struct noise *noise, struct noise_cpu *cpu, const struct span *span,
			const struct label *label)
{
	unsigned kind = span->event->call.kind == CALL_TIMER ? SPAN_SOFTIRQ : SPAN_HARDIRQ;

	cpu->open[LEVEL_STRAY] =
		(struct activity){ .flags = FRESH | PIECE_UNTIMED, .label = *label };
	add_piece(noise, cpu, LEVEL_STRAY, kind, cpu->end);
}

static void note_tick(struct noise *noise, struct noise_cpu *cpu, uint64_t now, struct label *label)
{
	noise->saw_tick = true;
	tick_on_tick(&cpu->tick, now);
	if (cpu->tick.told && cpu->tick.state >= TICK_HELD)
		label->origin = (struct origin){ cpu->tick.state - TICK_HELD, .tid = TID_UNKNOWN,
						 .cpu = CPU_UNKNOWN, .link = LINK_HELD };
}

static void on_call(struct noise *noise, struct noise_cpu *cpu, const struct span *span)
{
	const struct event *event = span->event;
	struct label call = { .function = event->call.function,
			      .origin = requests_take(&noise->requests, event) };
	bool is_work = event->call.kind == CALL_WORK;
	unsigned level = is_work ? LEVEL_THREAD : level_of_actor(cpu, span->cause);
	struct activity *thread = &cpu->open[LEVEL_THREAD], *activity = &cpu->open[level];
	uint32_t thread_name = noise->books->threads.items[cpu->row].name;
	bool in_soft_thread = noise_role(noise, thread_name) == ROLE_SOFT_THREAD;

	if (noise_role(noise, call.function) == ROLE_TICK)
		note_tick(noise, cpu, span->to, &call);
	if (event->call.kind == CALL_TIMER && level == LEVEL_STRAY && in_soft_thread) {
		level = LEVEL_THREAD;
		activity = thread;
	}
	if (level == LEVEL_STRAY || (level == LEVEL_THREAD && !is_work &&
				     !(event->call.kind == CALL_TIMER && in_soft_thread))) {
		// A thread runs some IPI calls itself, when it asks for them or leaves idle.
		if (event->call.kind != CALL_IPI || level == LEVEL_STRAY)
			add_untimed(noise, cpu, span, &call);
		return;
	}
	if (activity->called) {
		cut_early(noise, cpu, level, span->to);
		activity->flags = PIECE_BEGINS;
		activity->label.origin = (struct origin){ 0 };
	}
	activity->called = true;
	activity->returned = false;
	activity->label.function = call.function;
	if (call.origin.link)
		activity->label.origin = call.origin;
	if (level == LEVEL_SOFT && in_soft_thread && !thread->called &&
	    thread->label.detail == activity->label.name) {
		thread->called = true;
		thread->label.function = call.function;
	}
}

// After a handler has ended the kernel goes on for a moment, and kicks the tick in the name of
// whatever thread is there.
static bool is_bystander(const struct noise_cpu *cpu, const struct span *span)
{
	return actor_is_row(span->cause) && cpu->level != LEVEL_THREAD &&
	       span->to - cpu->end < AFTERMATH_NS;
}

static void on_request(struct noise *noise, const struct noise_cpu *cpu, const struct span *span)
{
	struct origin origin = origin_of(noise, cpu, span->cause);

	// Even one from nobody that we know must be kept, or another would get its call.
	if (!origin.link || (span->event->call.cpu == cpu->id && is_bystander(cpu, span)))
		origin = (struct origin){ .tid = TID_UNKNOWN, .cpu = cpu->id, .kind = SPAN_IDLE };
	requests_add(&noise->requests, span->event, origin);
}

static void on_wake(struct noise *noise, const struct noise_cpu *cpu, const struct span *span)
{
	struct noise_thread *thread = &noise->threads.items[span->subject];

	// The wait's own span says whether this is the wake-up that counted.
	if (span->event->type == EVENT_WAKEUP && thread->waker_actor)
		return;
	thread->waker_actor = span->cause;
	thread->next_waker = origin_of(noise, cpu, span->cause);
}

void pieces_add_event(struct noise *noise, struct noise_cpu *cpu, const struct span *span)
{
	const struct event *event = span->event;

	seat(noise, cpu, span->row);
	switch (event->type) {
	case EVENT_HANDLER_ENTRY:
		on_entry(noise, cpu, span);
		break;
	case EVENT_CALL:
		on_call(noise, cpu, span);
		break;
	case EVENT_RETURN:
		cpu->open[LEVEL_THREAD].returned = true;
		break;
	case EVENT_REQUEST:
		on_request(noise, cpu, span);
		break;
	case EVENT_TICK_STOP:
		tick_on_stop(&cpu->tick, event, span->to, span->row < ROW_FIRST,
			     noise_sees_ticks(noise));
		break;
	default:
		on_wake(noise, cpu, span);
	}
}
