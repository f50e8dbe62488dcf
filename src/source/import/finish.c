// SPDX-License-Identifier: GPL-2.0-or-later
// The end of an import: what the trace turned out to be.
#include <inttypes.h>

#include "base/cleanup.h"
#include "source/import/importer.h"

static bool holds_switches(const struct importer *importer)
{
	vector_each (step, &importer->held)
		if (step->meaning == MEANS_SWITCH || step->meaning == MEANS_SWITCH_OUT ||
		    step->meaning == MEANS_SWITCH_IN)
			return true;
	return importer->switches || importer->reasons.count || importer->delayed.count;
}

static int refuse(const struct importer *importer, struct error *error)
{
	if (importer->invalid_records)
		return import_refuse(error, importer->tracer,
				     "%s has no scheduler switch that can be used: %" PRIu64
				     " events lack a CPU, a thread or a state, the first a %s.",
				     importer->name, importer->invalid_records,
				     importer->first_invalid);
	if (!importer->records)
		return import_refuse(error, importer->tracer,
				     "%s holds no events: the trace is empty.", importer->name);
	return import_refuse(error, importer->tracer,
			     "%s has no scheduler switches: none of its events is a sched_switch.",
			     importer->name);
}

static void report_states(struct importer *importer)
{
	struct source *source = importer->source;
	AUTO_FREE char *choice = state_decoder_choice(&importer->states);

	if (!importer->states.tally_count && !has_meaning(importer, MEANS_SWITCH)) {
		source_warn(source,
			    "perf's switch records do not say why a thread left its CPU, so "
			    "all but preemption is unknown. Record sched:sched_switch too.");
		return;
	}
	source_set_text(source, FACT_STATE_ENCODING, "%s", choice);
	source_set_text(source, "state_encoding_from", "%s",
			state_decoder_reason(&importer->states));
	if (!importer->undecoded_states)
		return;
	source_set_number(source, "undecoded_states", importer->undecoded_states);
	source_warn(source,
		    "The state of %" PRIu64
		    " switch-outs cannot be decoded as %s, so the time after "
		    "them is unknown. --state-encoding chooses an encoding.",
		    importer->undecoded_states, choice);
}

static void report_interrupts(struct importer *importer)
{
	static const char *const kinds[HANDLER_KIND_COUNT] = { "devices", "x86 vectors", "IPIs",
							       "softirqs" };
	unsigned whole = 0, broken = 0;
	AUTO_FREE char *list = NULL;

	for (unsigned pair = 0; pair < TRACEPOINT_PAIR_LIMIT; pair++) {
		if (importer->pairs[pair] == PAIR_WHOLE)
			whole |= BIT(importer->pair_kinds[pair]);
		else if (importer->pairs[pair] == PAIR_HAS_ENTRY)
			broken |= BIT(importer->pair_kinds[pair]);
	}
	for (unsigned kind = 0; kind < HANDLER_KIND_COUNT; kind++) {
		if (!((whole | broken) & BIT(kind)))
			continue;

		AUTO_FREE char *before = list;

		list = xasprintf("%s%s%s%s", before ?: "", before ? ", " : "", kinds[kind],
				 whole & BIT(kind) ? "" : " (entries without exits: not timed)");
	}
	if (list)
		source_set_text(importer->source, "interrupt_events", "%s", list);
}

static void report_coverage(struct importer *importer)
{
	struct source *source = importer->source;

	if (cpuset_count(&importer->silent_cpus) && !importer->any_cpu_late) {
		AUTO_FREE char *list = cpuset_format(&importer->silent_cpus);

		source_warn(
			source,
			"Threads were queued on CPU %s, which the trace leaves out, at least at "
			"first. One that seems asleep may have run there.",
			list);
	}
	if (importer->coverage == COVERS_ALL)
		return;
	source_set_text(source, FACT_COVERAGE, "certain processes");
	if (importer->coverage == COVERS_OWN_SWITCHES)
		source_warn(source, "The trace follows only certain threads, so the CPUs' time is "
				    "unknown while they run any other.");
	else if (has_meaning(importer, MEANS_SWITCH_IN) && !importer->has_local_ids)
		source_warn(source, "perf followed only certain threads and saw few of their "
				    "wake-ups. Record with -a to see the rest.");
	else
		source_warn(source,
			    "perf followed only certain threads, and saw them leave a CPU but "
			    "not come back: most time is unknown. Record with -a.");
	if (importer->coverage == COVERS_OWN_EXITS && !sees_exits(importer))
		source_warn(
			source,
			"The trace does not show when threads exit, so each exit may count as a lost event. perf script shows them with --show-task-events.");
}

static void report_tracer(const struct importer *importer)
{
	static const char *const names[] = {
		[TRACER_FTRACE] = "ftrace",     [TRACER_TRACE_CMD] = "trace-cmd",
		[TRACER_PERF] = "perf",         [TRACER_LTTNG] = "LTTng",
		[TRACER_PERFETTO] = "Perfetto", [TRACER_ATRACE] = "atrace",
	};

	source_set_text(importer->source, FACT_TRACER, "%s", names[importer->tracer]);
	if (importer->unnamed_calls)
		source_set_number(importer->source, FACT_UNNAMED_FUNCTIONS,
				  importer->unnamed_calls);
}

int import_finish(struct importer *importer, struct error *error)
{
	if (!holds_switches(importer))
		return refuse(importer, error);
	survey_and_translate(importer);
	contexts_end(importer);
	reasons_end(importer);
	translate_end(importer);

	source_set_number(importer->source, "events_in_file", importer->records);
	report_tracer(importer);
	report_states(importer);
	report_interrupts(importer);
	report_coverage(importer);
	if (importer->reasons.missing)
		source_warn(importer->source,
			    "No sched_blocked_reason says whether %" PRIu64
			    " of the uninterruptible blocks waited for I/O. Their time stays in "
			    "uninterruptible_ns.",
			    importer->reasons.missing);
	if (importer->invalid_records)
		source_warn(importer->source,
			    "%" PRIu64
			    " events lack a field or hold an impossible value, the first a "
			    "%s. They count as lost.",
			    importer->invalid_records, importer->first_invalid);
	return source_flush(importer->source);
}
