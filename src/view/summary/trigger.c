// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/summary/trigger.h"

#include "view/latency/history.h"
#include "view/names.h"
#include "view/summary/phrases.h"

#define HOLDER_ROOM 32

// A wait can move, so who is to blame for it is a matter of each CPU that it was queued on.
struct stall_cpu {
	struct history *history;
	struct blame blame;
	struct leader holders[HOLDER_ROOM];
};

static struct stall_cpu *cpu_of(struct trigger *trigger, unsigned id)
{
	vector_grow(&trigger->cpus, id + 1);

	struct stall_cpu **cpu = &trigger->cpus.items[id];

	if (!*cpu) {
		*cpu = xcalloc(1, sizeof(**cpu));
		(*cpu)->history = history_create();
		(*cpu)->blame.named = (struct leaders){ (*cpu)->holders, .room = HOLDER_ROOM };
	}
	return *cpu;
}

static void take_own_span(struct trigger *trigger, const struct books *books,
			  const struct span *span)
{
	uint64_t ns = span->to - span->from;

	trigger->ns[span->kind] += ns;
	trigger->row = span->row;
	if (kind_is_block(span->kind)) {
		trigger->syscall = span->syscall;
		trigger->waker = span->cause;
	} else if (span->kind == SPAN_HARDIRQ || span->kind == SPAN_SOFTIRQ) {
		blame_add(&cpu_of(trigger, span->cpu)->blame, span->cause, HELD_BY_INTERRUPT, ns);
	} else if (BIT(span->kind) & SPANS_OF_WAITS && span->cpu != CPU_UNKNOWN) {
		struct stall_cpu *cpu = cpu_of(trigger, span->cpu);

		history_blame(cpu->history, books, span, NAMES_URGENT, &cpu->blame);
	}
}

void trigger_fold(struct trigger *trigger, const struct books *books, const struct span *spans,
		  size_t count)
{
	const struct stall *stall = &trigger->stall;

	if (!trigger->has_looked)
		trigger->has_stall = stall_from_facts(&trigger->stall, books->source);
	trigger->has_looked = true;
	if (!trigger->has_stall)
		return;

	for (const struct span *span = spans; span < spans + count; span++) {
		struct span part = *span;

		part.from = MAX(span->from, stall->from);
		part.to = MIN(span->to, stall->to);
		if (part.from >= part.to)
			continue;
		if (BIT(span->kind) & SPANS_OF_CPUS)
			history_add(cpu_of(trigger, span->cpu)->history, &part, actor_of_span(span),
				    holder_class(books, actor_of_span(span)));
		if (span->kind < THREAD_PART_COUNT && span->row >= ROW_FIRST &&
		    books->threads.items[span->row].kernel_tid == stall->kernel_tid)
			take_own_span(trigger, books, &part);
	}
}

void trigger_reset(struct trigger *trigger)
{
	vector_each (cpu, &trigger->cpus) {
		if (*cpu)
			free((*cpu)->history);
		free(*cpu);
	}
	free(trigger->cpus.items);
	*trigger = (struct trigger){ 0 };
}

static const char *say_actor(const struct evidence *evidence, uint32_t actor)
{
	if (actor_is_row(actor))
		return say_thread(evidence, actor);

	const char *name = text_of(evidence->books, actor & ACTOR_ID_MASK);

	return name ? say(evidence, "the %s %s", actor & ACTOR_SOFTIRQ ? "softirq" : "interrupt",
			  name)
		    : "an interrupt";
}

static struct leader chief_holder(const struct blame *blame)
{
	struct leader chief = { ROW_IDLE, .ns = blame->by_class[HELD_BY_IDLE] };

	vector_each (holder, &blame->named)
		if (holder->ns > chief.ns)
			chief = *holder;
	return chief;
}

static const char *say_holder(const struct trigger *trigger, const struct evidence *evidence,
			      uint64_t seen)
{
	struct leader top = { 0 };
	unsigned top_cpu = 0;

	for (unsigned id = 0; id < trigger->cpus.count; id++) {
		const struct stall_cpu *cpu = trigger->cpus.items[id];

		if (cpu && chief_holder(&cpu->blame).ns > top.ns) {
			top = chief_holder(&cpu->blame);
			top_cpu = id;
		}
	}
	if (reaches(trigger->ns[SPAN_THROTTLED], 50, seen))
		return say(evidence, " A CPU quota throttled it for %s of that.",
			   say_share(trigger->ns[SPAN_THROTTLED], seen).text);
	if (top.key == ROW_NOBODY)
		return "";
	return say(evidence, " CPU %u %s for %s of that.", top_cpu,
		   top.key == ROW_IDLE ? "was idle"
				       : say(evidence, "ran %s", say_actor(evidence, top.key)),
		   say_share(top.ns, seen).text);
}

static const char *say_block(const struct trigger *trigger, const struct evidence *evidence)
{
	static const char *const states[] = {
		[SPAN_SLEEP] = "slept",
		[SPAN_IO] = "waited for I/O",
		[SPAN_UNINTERRUPTIBLE] = "slept uninterruptibly",
		[SPAN_STOPPED] = "was stopped",
	};
	unsigned knows = evidence->books->knows, kind = SPAN_SLEEP;

	for (unsigned other = SPAN_SLEEP; other <= SPAN_STOPPED; other++)
		kind = trigger->ns[other] > trigger->ns[kind] ? other : kind;
	if (!(knows & KNOWS_BLOCK_KINDS))
		return " That includes the wait for a CPU afterwards.";
	if (!trigger->ns[kind])
		return "";

	bool has_call =
		knows & KNOWS_SYSCALLS && trigger->syscall >= SYSCALL_NONE && kind != SPAN_STOPPED;
	bool has_waker = trigger->waker >= ROW_FIRST;

	return say(
		evidence, " It %s%s%s%s.", states[kind], has_call ? " " : "",
		has_call ? say_syscall(evidence, trigger->syscall) : "",
		has_waker ? say(evidence, ", until %s woke it", say_actor(evidence, trigger->waker))
			  : "");
}

static const char *say_extent(const struct stall *stall, const struct evidence *evidence)
{
	return say(evidence, "%s%s",
		   stall->from < evidence->books->origin ? " It began before the file does." : "",
		   stall->goes_on ? " It had not ended when the file did." : "");
}

// The first stall to pass a threshold is often not the worst.
static const char *say_longer(const struct stall *stall, const struct evidence *evidence)
{
	const struct fact *longest = source_fact(evidence->books->source, FACT_LONGEST_FURTHER);
	const struct fact *tid = source_fact(evidence->books->source, FACT_LONGEST_FURTHER_TID);

	if (!longest || longest->number <= (int64_t)stall_length(stall))
		return "";
	return say(evidence, " One%s lasted %s.",
		   tid ? say(evidence, ", of tid %d,", (int)tid->number) : "",
		   say_duration(longest->number).text);
}

static const char *say_further(const struct evidence *evidence)
{
	const struct fact *further = source_fact(evidence->books->source, FACT_FURTHER_STALLS);

	if (!further || further->number <= 0)
		return "";
	return say(evidence, " %s more stall%s passed a threshold before the file ended.",
		   say_count(further->number).text, plural(further->number));
}

// `blocked` has only sums, in which the stall would drown among the thread's ordinary sleeps.
static const char *say_window(const struct stall *stall, const struct evidence *evidence)
{
	if ((stall->kind != STALL_BLOCK && stall->kind != STALL_SLEEP) ||
	    evidence->books->knows & KNOWS_ONLY_TARGET)
		return "";
	return say(evidence, " --from @%s --to @%s",
		   say_time(MAX(stall->from, evidence->books->origin)).text,
		   say_time(stall->to + NS_PER_US).text);
}

static const char *say_next_step(const struct trigger *trigger, const struct evidence *evidence)
{
	static const char *const view_names[STALL_KIND_COUNT] = {
		[STALL_WAIT] = "latency",
		[STALL_BLOCK] = "blocked",
		[STALL_SLEEP] = "blocked",
		[STALL_NOISE] = "noise",
	};
	const struct view_request *request = evidence->request;
	const struct books *books = evidence->books;
	const struct stall *stall = &trigger->stall;
	bool is_outsider = books->has_target && trigger->row >= ROW_FIRST &&
			   !books->threads.items[trigger->row].is_target;
	bool everyone = is_outsider || request->selection->everyone || request->target_replaced;

	return view_command(evidence->report, request, "%s%s%s%s", view_names[stall->kind],
			    everyone ? " --everyone" : "",
			    stall->tid == TID_UNKNOWN ? "" : say(evidence, " --tid %d", stall->tid),
			    say_window(stall, evidence));
}

const char *trigger_report(const struct trigger *trigger, const struct evidence *evidence)
{
	const struct books *books = evidence->books;
	const struct stall *stall = &trigger->stall;
	uint64_t from = MAX(stall->from, books->from), to = MIN(stall->to, books->to);

	if (!trigger->has_stall || from >= to)
		return NULL;

	AUTO_FREE char *what = stall_describe(stall);
	bool is_block = stall->kind == STALL_BLOCK || stall->kind == STALL_SLEEP;
	const char *cause = is_block ? say_block(trigger, evidence) : "";

	// Shares of a part would read as shares of the whole.
	if (!is_block && to - from == stall_length(stall))
		cause = say_holder(trigger, evidence, to - from);
	report_add_finding(evidence->report, "stall", say_next_step(trigger, evidence),
			   "%s, past --on-%s %s.%s%s%s%s", what, stall_kind_names[stall->kind],
			   say_duration(stall->threshold).text, cause, say_extent(stall, evidence),
			   say_further(evidence), say_longer(stall, evidence));
	return say(evidence, "Stall: %s, from @%s.", what, say_time(stall->from).text);
}
