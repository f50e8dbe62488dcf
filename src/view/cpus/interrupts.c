// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/cpus/interrupts.h"

#include <stdlib.h>

#include "view/groups.h"

// A handler on a CPU. Its times leave out the handlers that nested in it.
struct handler_total {
	uint32_t cpu, actor;
	uint64_t count, ns, idle_ns;
	uint64_t latest_ns, longest_ns; // of one run
};

struct __attribute__((packed)) payment {
	uint32_t actor;
	uint64_t ns;
};

static struct handler_total *handler_of(struct interrupts *interrupts, unsigned cpu, uint32_t actor)
{
	struct count *place = counts_at(&interrupts->places, count_key(cpu, actor));

	if (unlikely(!place->amount)) {
		*vector_add(&interrupts->handlers) = (struct handler_total){ cpu, actor };
		place->amount = interrupts->handlers.count;
	}
	return &interrupts->handlers.items[place->amount - 1];
}

static uint32_t actor_entered(const struct event *event)
{
	if (event->type == EVENT_NMI)
		return ACTOR_HARDIRQ | event->nmi.name;
	return (event->handler.kind == HANDLER_SOFTIRQ ? ACTOR_SOFTIRQ : ACTOR_HARDIRQ) |
	       event->handler.name;
}

static struct payment *payment_of(struct interrupts *interrupts, uint32_t row, uint32_t actor)
{
	vector_grow(&interrupts->paid, row + 1);

	payments *paid = &interrupts->paid.items[row];
	size_t place = 0, count = paid->count;

	for (size_t left = count + 1; left > 1; left -= left / 2)
		place += paid->items[place + left / 2 - 1].actor < actor ? left / 2 : 0;
	if (unlikely(place == count || paid->items[place].actor != actor)) {
		vector_grow(paid, count + 1);
		memmove(paid->items + place + 1, paid->items + place,
			(count - place) * sizeof(*paid->items));
		paid->items[place] = (struct payment){ actor };
	}
	return &paid->items[place];
}

static void take_time(struct interrupts *interrupts, const struct span *span)
{
	struct handler_total *handler = handler_of(interrupts, span->cpu, span->cause);
	uint64_t length = span->to - span->from;

	handler->ns += length;
	handler->latest_ns += length;
	handler->longest_ns = MAX(handler->longest_ns, handler->latest_ns);
	if (span->row == ROW_IDLE)
		handler->idle_ns += length;
	else if (span->row >= ROW_FIRST && length)
		payment_of(interrupts, span->row, span->cause)->ns += length;
}

void interrupts_fold(struct interrupts *interrupts, const struct selection *selection,
		     const struct span *spans, size_t count)
{
	const unsigned kinds = BIT(SPAN_HARDIRQ) | BIT(SPAN_SOFTIRQ) | BIT(SPAN_EVENT);

	for (const struct span *span = spans; span < spans + count; span++) {
		if (!(BIT(span->kind) & kinds) || !selection_has_cpu(selection, span->cpu))
			continue;
		if (span->kind == SPAN_EVENT) {
			struct handler_total *handler =
				handler_of(interrupts, span->cpu, actor_entered(span->event));

			handler->count++;
			handler->latest_ns = 0;
		} else {
			take_time(interrupts, span);
		}
	}
}

void interrupts_release(struct interrupts *interrupts)
{
	free(interrupts->handlers.items);
	counts_release(&interrupts->places);
	vector_each (paid, &interrupts->paid)
		free(paid->items);
	free(interrupts->paid.items);
	*interrupts = (struct interrupts){ 0 };
}

enum {
	HANDLER_CPU,
	HANDLER_KIND,
	HANDLER_NAME,
	HANDLER_COUNT,
	HANDLER_RATE,
	HANDLER_TOTAL,
	HANDLER_MEAN,
	HANDLER_MAX,
	HANDLER_ON_IDLE,
	HANDLER_COLUMN_COUNT
};

static const struct column handler_columns[HANDLER_COLUMN_COUNT] = {
	[HANDLER_CPU] = { "cpu", "CPU", VALUE_ID, "the CPU's number", SHOWN },
	[HANDLER_KIND] = { "kind", "KIND", VALUE_TEXT, "hardirq or softirq", SHOWN },
	[HANDLER_NAME] = { "name", "NAME", VALUE_TEXT, "the device, vector or softirq", SHOWN },
	[HANDLER_COUNT] = { "count", "COUNT", VALUE_COUNT, "how often it began", SHOWN_IF_ROOM },
	[HANDLER_RATE] = { "per_second", "PER_S", VALUE_COUNT, "the same for each second", SHOWN },
	[HANDLER_TOTAL] = { "total_ns", "TOTAL", VALUE_DURATION,
			    "its time, less that of the interrupts that nested in it", SHOWN },
	[HANDLER_MEAN] = { "mean_ns", "MEAN", VALUE_DURATION, "the total over the count", SHOWN },
	[HANDLER_MAX] = { "max_ns", "MAX", VALUE_DURATION, "its longest run", SHOWN },
	[HANDLER_ON_IDLE] = { "on_idle_ns", "ON_IDLE", VALUE_DURATION,
			      "the part of the total that cut into no thread", SHOWN | AS_SHARE },
};

const struct table_type interrupt_table = {
	.name = "interrupts",
	.title = "Interrupts",
	.noun = "interrupts on a CPU",
	.columns = handler_columns,
	.column_count = HANDLER_COLUMN_COUNT,
	.whole = "total_ns",
	.sort = "total_ns",
	.text_rows = 8,
};

enum {
	PAYER_TID,
	PAYER_PID,
	PAYER_NAME,
	PAYER_KIND,
	PAYER_INTERRUPT,
	PAYER_PAID,
	PAYER_ON_CPU,
	PAYER_COLUMN_COUNT
};

static const struct column payer_columns[PAYER_COLUMN_COUNT] = {
	[PAYER_TID] = { "tid", "TID", VALUE_ID, "the thread's id", SHOWN },
	[PAYER_PID] = { "pid", "PID", VALUE_ID, "its process's id" },
	[PAYER_NAME] = { "name", "NAME", VALUE_TEXT, "its last name", SHOWN },
	[PAYER_KIND] = { "kind", "KIND", VALUE_TEXT, "hardirq or softirq", SHOWN },
	[PAYER_INTERRUPT] = { "interrupt", "INTERRUPT", VALUE_TEXT, "the device, vector or softirq",
			      SHOWN },
	[PAYER_PAID] = { "paid_ns", "PAID", VALUE_DURATION,
			 "the time that it took from the thread's turns", SHOWN },
	[PAYER_ON_CPU] = { "on_cpu_ns", "ON_CPU", VALUE_DURATION,
			   "the length of those turns, on all CPUs", SHOWN },
};

const struct table_type payer_table = {
	.name = "payers",
	.title = "The threads that paid for them",
	.noun = "interrupts of a thread",
	.columns = payer_columns,
	.column_count = PAYER_COLUMN_COUNT,
	.sort = "paid_ns",
	.text_rows = 5,
};

static void describe_handler(struct cell *row, const struct books *books,
			     const struct handler_total *handler)
{
	row[HANDLER_CPU] = cell_number(handler->cpu);
	row[HANDLER_KIND] = cell_text(actor_kind(handler->actor));
	row[HANDLER_NAME] = cell_text(actor_name(books, handler->actor));
	row[HANDLER_COUNT] = cell_number(handler->count);
	row[HANDLER_RATE] = cell_rate(handler->count, books->to - books->from);
	row[HANDLER_TOTAL] = cell_number(handler->ns);
	row[HANDLER_MEAN] = cell_number_if(handler->count, handler->ns / MAX(handler->count, 1));
	row[HANDLER_MAX] = cell_number(handler->longest_ns);
	row[HANDLER_ON_IDLE] = cell_number(handler->idle_ns);
}

static void describe_payer(struct cell *row, const struct totals *totals, const struct books *books,
			   uint32_t payer, const struct payment *payment)
{
	const struct thread *thread = &books->threads.items[payer];

	row[PAYER_TID] = cell_tid(thread->tid);
	row[PAYER_PID] = cell_tid(thread->pid);
	row[PAYER_NAME] = cell_string(books, thread->name);
	row[PAYER_KIND] = cell_text(actor_kind(payment->actor));
	row[PAYER_INTERRUPT] = cell_text(actor_name(books, payment->actor));
	row[PAYER_PAID] = cell_number(payment->ns);
	row[PAYER_ON_CPU] = cell_number(totals_sum(totals->threads.items[payer].ns, SPANS_OF_CPUS));
}

void report_interrupts(struct report *report, const struct interrupts *interrupts,
		       const struct totals *totals, const struct books *books)
{
	struct selection *selection = totals->selection;
	struct table *payers = report_table(report, &payer_table);

	vector_each (handler, &interrupts->handlers)
		if (totals_shows_cpu(totals, books, handler->cpu))
			describe_handler(table_add_row(report_table(report, &interrupt_table)),
					 books, handler);
	// The CPUs are shown whole, so a target hides nobody here.
	for (uint32_t row = ROW_FIRST; row < interrupts->paid.count; row++) {
		if (selection_names_threads(selection) &&
		    !selection_has_thread(selection, books, row))
			continue;
		vector_each (payment, &interrupts->paid.items[row]) {
			describe_payer(table_add_row(payers), totals, books, row, payment);
			report_end_row(report, payers, books->knows);
		}
	}
}
