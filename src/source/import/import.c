// SPDX-License-Identifier: GPL-2.0-or-later
// Takes what a reader knows besides its records.
#include <errno.h>

#include "base/cleanup.h"
#include "source/import/importer.h"
#include "source/import/stacks.h"

struct importer *import_create(struct source *source, const char *name,
			       const struct read_options *options, struct error *error)
{
	AUTO_FREE struct importer *importer = xcalloc(1, sizeof(*importer));

	if (state_decoder_init(&importer->states, options ? options->state_encoding : NULL, error))
		return NULL;
	importer->source = source;
	importer->name = xstrdup(name);
	importer->holding = true;
	importer->stacks.are_wanted = options && options->stacks;
	if (importer->stacks.are_wanted)
		import_weigh_stacks(importer);
	return TAKE(importer);
}

void import_destroy(struct importer *importer)
{
	if (!importer)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(importer->threads.pages); i++)
		if (importer->threads.pages[i])
			free(importer->threads.pages[i]);
	free(importer->held.items);
	free(importer->delayed.ring);
	free(importer->reasons.ring);
	free(importer->stacks.latest);
	stack_text_release(&importer->stacks.text);
	free(importer->name);
	free(importer);
}

void import_set_tracer(struct importer *importer, enum tracer tracer)
{
	importer->tracer = tracer;
	importer->states.lttng = tracer == TRACER_LTTNG;
}

void import_set_origin(struct importer *importer, const struct state_origin *origin)
{
	if (origin->lttng)
		import_set_tracer(importer, TRACER_LTTNG);
	if (origin->kernel && *origin->kernel)
		source_set_text(importer->source, FACT_KERNEL, "%s", origin->kernel);
	state_decoder_set_origin(&importer->states, origin);
}

void import_set_scope(struct importer *importer, enum import_scope scope)
{
	importer->scope = scope;
}

int import_set_clock(struct importer *importer, const char *clock, struct error *error)
{
	static const char *const not_time[][2] = {
		{ "counter", "counts events" },
		{ "uptime", "counts ticks" },
		{ "x86-tsc", "counts cycles" },
		{ "ppc-tb", "counts cycles" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(not_time); i++)
		if (!strcmp(clock, not_time[i][0]))
			return import_refuse(
				error, importer->tracer,
				"%s was recorded on the clock '%s', which %s, not time.",
				importer->name, clock, not_time[i][1]);
	source_set_text(importer->source, FACT_CLOCK, "%s", clock);
	return 0;
}

void import_declare(struct importer *importer, const struct tracepoint *tracepoint)
{
	if (!tracepoint)
		return;
	importer->meanings |= BIT(tracepoint->meaning);
	importer->source->knows |= tracepoint->knows;
	if (tracepoint->meaning != MEANS_ENTRY && tracepoint->meaning != MEANS_RETURN)
		return;
	importer->pairs[tracepoint->pair] |=
		tracepoint->meaning == MEANS_ENTRY ? PAIR_HAS_ENTRY : PAIR_HAS_EXIT;
	importer->pair_kinds[tracepoint->pair] = tracepoint->handler_kind;
}

void import_cpu(struct importer *importer, int64_t cpu)
{
	if (!is_cpu(cpu))
		return;
	if (importer->has_begun)
		*source_next(importer->source) = (struct event){ .type = EVENT_CPU, .cpu = cpu };
	cpuset_add(&importer->declared_cpus, cpu);
}

void import_cpu_starts_late(struct importer *importer, int64_t cpu)
{
	if (is_cpu(cpu))
		cpuset_add(&importer->late_cpus, cpu);
	else
		importer->any_cpu_late = true;
}

void import_thread_hint(struct importer *importer, int64_t tid, int64_t pid, struct text name)
{
	if (tid == TID_IDLE || !is_tid(tid))
		return;

	struct known_thread *thread = known_thread(importer, tid);

	// Hints overtake the steps that wait, so if they differ, none is known to be of this life.
	if (pid != TID_IDLE && is_tid(pid))
		thread->hinted_pid =
			!thread->hinted_pid || thread->hinted_pid == pid ? pid : TID_UNKNOWN;
	if (!thread->memo.id && !thread->hinted_name && name.length && name.bytes[0])
		thread->hinted_name =
			intern_bytes(&importer->source->strings, name.bytes, name.length);
}

static struct step blank_step(unsigned meaning, uint64_t time, int64_t cpu)
{
	return (struct step){
		.time = MIN(time, TIME_LIMIT),
		.meaning = meaning,
		.cpu = is_cpu(cpu) ? cpu : CPU_UNKNOWN,
		.current = TID_UNKNOWN,
		.current_pid = TID_UNKNOWN,
		.tid = TID_UNKNOWN,
		.other_tid = TID_UNKNOWN,
	};
}

void import_lost(struct importer *importer, uint64_t time, int64_t cpu, uint64_t count)
{
	struct step step = blank_step(MEANS_LOSS, time, cpu);

	step.number = MIN(count, UINT32_MAX);
	// A stack after the gap is not that of the record before it.
	if (importer->stacks.latest && is_cpu(cpu))
		importer->stacks.latest[cpu][0] = step;
	import_step(importer, &step);
}

void import_cpu_ends_early(struct importer *importer, uint64_t time, int64_t cpu)
{
	struct step step = blank_step(MEANS_CPU_ENDS, time, cpu);

	if (is_cpu(cpu))
		import_step(importer, &step);
}
