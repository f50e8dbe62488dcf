// SPDX-License-Identifier: GPL-2.0-or-later
#include "ledger/booking.h"

void spans_flush(struct ledger *ledger)
{
	if (unlikely(ledger->phase == PHASE_AFTER) && ledger->options.forgets)
		forget_pin_spans(ledger);
	if (ledger->next_span > ledger->spans)
		ledger->options.take_spans(ledger->options.context, &ledger->books, ledger->spans,
					   ledger->next_span - ledger->spans);
	ledger->next_span = ledger->spans;
}

struct span *span_clip(struct ledger *ledger)
{
	struct span *span = ledger->next_span - 1;

	if (span->from > ledger->limit) {
		ledger->next_span = span;
		return NULL;
	}
	span->from = MAX(span->from, ledger->books.from);
	if (span->to > ledger->limit) {
		span->to = ledger->limit;
		span->flags = (span->flags & ~SPAN_CONTINUES) | SPAN_END_UNSEEN;
	} else {
		span->to = MAX(span->to, ledger->books.from);
	}
	return span;
}

void book_tally(struct ledger *ledger, uint32_t row, uint32_t voluntary, uint32_t involuntary)
{
	uint64_t at = MIN(ledger->now, ledger->limit);
	struct span *span = span_add(ledger, SPAN_TALLY, row, CPU_UNKNOWN, at, at, 0);

	if (span) {
		span->voluntary = voluntary;
		span->involuntary = involuntary;
	}
}

void book_unknown(struct ledger *ledger, uint32_t row, uint64_t from, uint64_t to)
{
	if (row >= ROW_FIRST)
		span_add(ledger, SPAN_UNKNOWN, row, CPU_UNKNOWN, from, to, 0);
}

void book_cpu_unknown(struct ledger *ledger, struct cpu *cpu)
{
	span_add(ledger, SPAN_CPU_UNKNOWN, ROW_NOBODY, cpu->id, cpu->since, ledger->now, 0);
	book_unknown(ledger, cpu->row, cpu->since, ledger->now);
	cpu->since = ledger->now;
	cpu->spans_since_cut++;
}

void book_waiters(struct ledger *ledger, struct cpu *cpu)
{
	cpu->spans_since_cut = 0;
	if (!ledger->options.wait_detail)
		return;
	for (uint32_t row = cpu->first_waiter; row; row = account_of(ledger, row)->next_waiter)
		if (account_of(ledger, row)->since < ledger->now)
			book_account(ledger, row, ROW_NOBODY, SPAN_CONTINUES);
}
