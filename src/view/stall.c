// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/stall.h"

#include "base/cleanup.h"
#include "view/units.h"

#define FACT_THRESHOLD "trigger_threshold_ns"
#define FACT_NAME "stall_thread"
#define FACT_TID "stall_tid"
#define FACT_KERNEL_TID "stall_kernel_tid"
#define FACT_CPU "stall_cpu"
#define FACT_AT "stall_at_ns"
#define FACT_LENGTH "stall_ns"
#define FACT_GOES_ON "stall_goes_on"
#define FACT_BEGAN_UNSEEN "stall_began_unseen"

const char *const stall_kind_names[STALL_KIND_COUNT] = {
	[STALL_WAIT] = "wait",
	[STALL_BLOCK] = "block",
	[STALL_SLEEP] = "sleep",
	[STALL_NOISE] = "noise",
};

const unsigned stall_span_kinds[STALL_KIND_COUNT] = {
	[STALL_WAIT] = SPANS_OF_WAITS | BIT(SPAN_THROTTLED),
	[STALL_BLOCK] = SPANS_OF_BLOCKS & ~BIT(SPAN_SLEEP),
	[STALL_SLEEP] = SPANS_OF_BLOCKS,
	[STALL_NOISE] = BIT(SPAN_HARDIRQ) | BIT(SPAN_SOFTIRQ) | BIT(SPAN_PREEMPT_WAIT),
};

void stall_to_facts(const struct stall *stall, struct source *source)
{
	source_set_text(source, FACT_TRIGGER, "%s", stall_kind_names[stall->kind]);
	source_set_number(source, FACT_THRESHOLD, stall->threshold);
	if (*stall->name)
		source_set_text(source, FACT_NAME, "%s", stall->name);
	if (stall->tid != TID_UNKNOWN)
		source_set_number(source, FACT_TID, stall->tid);
	source_set_number(source, FACT_KERNEL_TID, stall->kernel_tid);
	if (stall->cpu != CPU_UNKNOWN)
		source_set_number(source, FACT_CPU, stall->cpu);
	source_set_number(source, FACT_AT, stall->from);
	source_set_number(source, FACT_LENGTH, stall_length(stall));
	if (stall->goes_on)
		source_set_text(source, FACT_GOES_ON, "yes");
	if (stall->began_unseen)
		source_set_text(source, FACT_BEGAN_UNSEEN, "yes");
}

// A file may say anything.
static int64_t fact_number_or(const struct source *source, const char *key, int64_t limit,
			      int64_t otherwise)
{
	const struct fact *fact = source_fact(source, key);

	return fact && !fact->text && fact->number >= 0 && fact->number < limit ? fact->number
										: otherwise;
}

bool stall_from_facts(struct stall *stall, const struct source *source)
{
	const char *trigger = source_text(source, FACT_TRIGGER) ?: "";
	int64_t from = fact_number_or(source, FACT_AT, INT64_MAX, -1);
	int64_t length = fact_number_or(source, FACT_LENGTH, INT64_MAX, -1);
	unsigned kind = 0;

	while (kind < STALL_KIND_COUNT && strcmp(stall_kind_names[kind], trigger) != 0)
		kind++;
	if (kind == STALL_KIND_COUNT || from < 0 || length < 0)
		return false;
	*stall = (struct stall){
		.kind = kind,
		.threshold = fact_number_or(source, FACT_THRESHOLD, INT64_MAX, 0),
		.from = from,
		.to = (uint64_t)from + length,
		.goes_on = source_fact(source, FACT_GOES_ON),
		.began_unseen = source_fact(source, FACT_BEGAN_UNSEEN),
		.tid = fact_number_or(source, FACT_TID, TID_LIMIT, TID_UNKNOWN),
		.kernel_tid = fact_number_or(source, FACT_KERNEL_TID, TID_LIMIT, TID_UNKNOWN),
		.cpu = fact_number_or(source, FACT_CPU, CPU_LIMIT, CPU_UNKNOWN),
	};
	snprintf(stall->name, sizeof(stall->name), "%s", source_text(source, FACT_NAME) ?: "");
	return true;
}

char *stall_describe(const struct stall *stall)
{
	static const char *const verbs[STALL_KIND_COUNT] = {
		[STALL_WAIT] = "waited",
		[STALL_BLOCK] = "was blocked for",
		[STALL_SLEEP] = "was blocked for",
		[STALL_NOISE] = "was interrupted for",
	};
	AUTO_FREE char *tid = stall->tid == TID_UNKNOWN ? NULL : xasprintf(" (tid %d)", stall->tid);

	return xasprintf("%s%s %s %s%s%s", *stall->name ? stall->name : "a thread", tid ?: "",
			 verbs[stall->kind],
			 stall->goes_on || stall->began_unseen ? "at least " : "",
			 say_duration(stall_length(stall)).text,
			 stall->kind == STALL_WAIT ? " for a CPU" : "");
}
