// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/path/loopback.h"

#include <stdlib.h>

#include "view/names.h"
#include "view/view.h"

// The kernel's numbers. One pass runs all that were pending as it began, in this order.
enum {
	SOFTIRQ_TIMER = 1,
	SOFTIRQ_NET_RX = 3,
	SOFTIRQ_SCHED = 7,
	SOFTIRQ_HRTIMER = 8,
	SOFTIRQ_RCU = 9,
};

// That another's NET_RX may be pending.
struct doubt {
	bool is_open;
	bool saw_softirq, saw_new_pass; // since it arose
	uint32_t latest_softirq;
};

struct loopback_cpu {
	struct doubt doubt;
	enum {
		ASLEEP,
		AWAKE,
		MAY_BE_WAITING
	} ksoftirqd;
	uint32_t sender;       // whose own NET_RX is running
	bool is_known;         // we have seen it since the start, or since a gap
	bool handler_receives; // the open hard interrupt may raise NET_RX
};

// A softirq under way may take on what is raised now.
static void raise_doubt(struct loopback_cpu *cpu)
{
	cpu->doubt = (struct doubt){ .is_open = true };
	cpu->sender = ROW_NOBODY;
}

// A pass that began after the doubt arose, and went past NET_RX, shows that none was pending.
static void follow_passes(struct doubt *doubt, uint32_t softirq)
{
	doubt->saw_new_pass |= doubt->saw_softirq && softirq <= doubt->latest_softirq;
	doubt->saw_softirq = true;
	doubt->latest_softirq = softirq;
	if (doubt->saw_new_pass && softirq > SOFTIRQ_NET_RX)
		doubt->is_open = false;
}

// Where the source names the functions that a handler calls, on_call() judges those instead.
static bool hardirq_may_receive(enum role role, unsigned knows)
{
	if (role == ROLE_CLOCK)
		return !(knows & KNOWS_HRTIMERS);
	if (role == ROLE_CALL_IPI)
		return !(knows & KNOWS_IPI_CALLS);
	return role != ROLE_RESCHEDULE;
}

// TCP's timers and tasklets send too, and so does NET_RX itself.
static bool softirq_may_send(uint32_t softirq, unsigned knows)
{
	if (softirq == SOFTIRQ_TIMER)
		return !(knows & KNOWS_TIMERS);
	if (softirq == SOFTIRQ_HRTIMER)
		return !(knows & KNOWS_HRTIMERS);
	return softirq != SOFTIRQ_SCHED && softirq != SOFTIRQ_RCU;
}

static void on_hardirq(struct loopback *loopback, struct loopback_cpu *cpu,
		       const struct books *books, uint32_t name)
{
	enum role role = role_of(&loopback->roles, books, name);

	loopback->saw_clock |= role == ROLE_CLOCK;
	cpu->handler_receives = hardirq_may_receive(role, books->knows);
}

static void on_softirq(struct loopback_cpu *cpu, const struct books *books, const struct span *span)
{
	uint32_t softirq = span->event->handler.number;

	follow_passes(&cpu->doubt, softirq);

	bool is_own = softirq == SOFTIRQ_NET_RX && span->row >= ROW_FIRST && !cpu->doubt.is_open &&
		      cpu->ksoftirqd == ASLEEP && !books_runs_softirqs(books, span->row);

	cpu->sender = is_own ? span->row : ROW_NOBODY;
	if (!is_own && softirq_may_send(softirq, books->knows))
		raise_doubt(cpu);
}

static void on_call(struct loopback *loopback, struct loopback_cpu *cpu, const struct books *books,
		    const struct event *event)
{
	enum role role = role_of(&loopback->roles, books, event->call.function);

	loopback->saw_steering |= role == ROLE_STEERING_CALL;
	if (event->call.kind != CALL_WORK && role != ROLE_TICK && role != ROLE_WAKE_CALL &&
	    role != ROLE_PACKETLESS_CALL)
		raise_doubt(cpu);
}

static bool is_ksoftirqd(const struct books *books, uint32_t row)
{
	const char *name = text_of(books, books->threads.items[row].name);

	return name && !strncmp(name, "ksoftirqd/", strlen("ksoftirqd/"));
}

// Nothing stays pending across a switch, unless it was left to ksoftirqd.
static void on_turn(struct loopback_cpu *cpu, const struct books *books, const struct span *turn)
{
	cpu->sender = ROW_NOBODY;
	cpu->doubt.is_open = false;
	if (turn->flags & SPAN_END_UNSEEN)
		cpu->is_known = false;
	else if (is_ksoftirqd(books, turn->row))
		cpu->ksoftirqd = turn->involuntary ? AWAKE : ASLEEP;
	else if (turn->row == ROW_IDLE && cpu->ksoftirqd == MAY_BE_WAITING)
		cpu->ksoftirqd = ASLEEP;
}

uint32_t loopback_take(struct loopback *loopback, const struct books *books,
		       const struct span *span)
{
	vector_grow(&loopback->cpus, span->cpu + 1U);

	struct loopback_cpu *cpu = &loopback->cpus.items[span->cpu];

	if (unlikely(!cpu->is_known)) {
		cpu->is_known = cpu->handler_receives = true;
		cpu->ksoftirqd = MAY_BE_WAITING;
		raise_doubt(cpu);
	}
	if (span->kind == SPAN_TURN) {
		on_turn(cpu, books, span);
		return ROW_NOBODY;
	}

	const struct event *event = span->event;

	switch (event->type) {
	case EVENT_HANDLER_ENTRY:
		if (event->handler.kind == HANDLER_SOFTIRQ)
			on_softirq(cpu, books, span);
		else
			on_hardirq(loopback, cpu, books, event->handler.name);
		return ROW_NOBODY;
	case EVENT_HANDLER_EXIT:
		// Only now, as an IPI on Arm first looks like a device.
		if (event->handler.kind == HANDLER_SOFTIRQ)
			cpu->sender = ROW_NOBODY;
		else if (cpu->handler_receives)
			raise_doubt(cpu);
		return ROW_NOBODY;
	case EVENT_CALL:
		on_call(loopback, cpu, books, event);
		return ROW_NOBODY;
	default:
		if (event->wake.cpu == span->cpu && is_ksoftirqd(books, span->subject))
			cpu->ksoftirqd = AWAKE;
		return span->cause & ACTOR_SOFTIRQ ? cpu->sender : ROW_NOBODY;
	}
}

// A machine whose timer has no tracepoint, as under Hyper-V, has none for its network either.
// With RPS, other CPUs add packets to a queue that is being served, and leave no event.
bool loopback_is_certain(const struct loopback *loopback, const struct books *books)
{
	return sees_all_interrupts(books) && loopback->saw_clock && !loopback->saw_steering;
}

void loopback_release(struct loopback *loopback)
{
	free(loopback->cpus.items);
	free(loopback->roles.by_string.items);
	*loopback = (struct loopback){ 0 };
}
