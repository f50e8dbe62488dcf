// SPDX-License-Identifier: GPL-2.0-or-later
#include "ledger/outcome.h"

#include <stdlib.h>

#include "view/names.h"

static int keep_events(void *context, const struct event *events, size_t count)
{
	struct tape *tape = context;

	for (size_t i = 0; i < count; i++)
		*vector_add(&tape->events) = events[i];
	return 0;
}

void tape_init(struct tape *tape)
{
	*tape = (struct tape){ .source = { .consume = keep_events, .context = tape } };
}

void tape_release(struct tape *tape)
{
	source_release(&tape->source);
	free(tape->events.items);
}

struct collector {
	struct outcome *outcome;
	struct period open;
};

static void take_spans(void *context, const struct books *books, const struct span *spans,
		       size_t count)
{
	struct collector *collector = context;

	for (const struct span *span = spans; span < spans + count; span++) {
		require(span->row < books->threads.count, "a span of unlisted row %u", span->row);
		require(span->cpu < books->cpu_limit || span->cpu == CPU_UNKNOWN,
			"a span on CPU %u, past cpu_limit", span->cpu);
		*vector_add(&collector->open.spans) = *span;
	}
}

static int end_period(void *context, const struct books *books)
{
	struct collector *collector = context;
	struct books *copy = &collector->open.books;

	*copy = *books;
	memset(&copy->threads, 0, sizeof(copy->threads));
	vector_each (thread, &books->threads)
		*vector_add(&copy->threads) = *thread;
	*vector_add(&collector->outcome->periods) = collector->open;
	memset(&collector->open, 0, sizeof(collector->open));
	return 0;
}

void outcome_run(struct outcome *outcome, const struct tape *tape, struct ledger_options options,
		 size_t batch)
{
	struct collector collector = { .outcome = outcome };

	memset(outcome, 0, sizeof(*outcome));
	options.span_kinds = options.span_kinds ?: ALL_SPANS;
	options.take_spans = take_spans;
	options.end_period = end_period;
	options.context = &collector;

	struct ledger *ledger = ledger_create(&tape->source, &options);

	for (size_t done = 0; done < tape->events.count; done += batch)
		require(!ledger_consume(ledger, tape->events.items + done,
					MIN(batch, tape->events.count - done)),
			"the ledger refused events");
	outcome->status = ledger_finish(ledger, &outcome->error);
	ledger_destroy(ledger);
	require(!collector.open.spans.count, "spans outside any period");
	if (!outcome->status && options.span_kinds == ALL_SPANS)
		audit(outcome);
}

void outcome_release(struct outcome *outcome)
{
	vector_each (period, &outcome->periods) {
		free(period->books.threads.items);
		free(period->spans.items);
	}
	free(outcome->periods.items);
	memset(outcome, 0, sizeof(*outcome));
}

const char *kind_name(unsigned kind)
{
	static const char *const names[SPAN_KIND_COUNT] = {
		[SPAN_IDLE] = "idle",       [SPAN_CPU_UNKNOWN] = "unknown", [SPAN_TURN] = "turn",
		[SPAN_TALLY] = "tally",     [SPAN_DELIVERY] = "delivery",   [SPAN_EVENT] = "event",
		[SPAN_COUNTER] = "counter",
	};

	return kind < THREAD_PART_COUNT ? part_name(kind) : names[kind];
}
