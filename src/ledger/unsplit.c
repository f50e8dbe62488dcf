// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A source without wake-ups sees a block and the wait after it as one stretch. We hold such time
 * back until the kernel's total of the thread's waits says how much of it was waiting. That gives
 * amounts and no places, so they go out as SPAN_AMOUNT. What no total covers is unknown.
 */
#include "base/compare.h"
#include "ledger/booking.h"

struct unsplit *unsplit_of(struct ledger *ledger, uint32_t row)
{
	vector_grow(&ledger->unsplit, row + 1);
	return &ledger->unsplit.items[row];
}

static void hold(struct ledger *ledger, uint32_t row, bool goes_on)
{
	struct account *account = account_of(ledger, row);
	struct unsplit *unsplit = unsplit_of(ledger, row);
	uint64_t length = ledger->now - account->since, inside = 0;

	if (ledger->phase >= PHASE_INSIDE)
		inside = less(MIN(ledger->now, ledger->limit),
			      MAX(account->since, ledger->books.from));
	unsplit->held += inside;
	unsplit->elsewhere += length - inside;
	unsplit->open = goes_on ? unsplit->open + length : 0;
	account->since = ledger->now;
}

void unsplit_hold(struct ledger *ledger, uint32_t row, unsigned flags)
{
	hold(ledger, row, flags & SPAN_CONTINUES);
}

void unsplit_note_turn(struct ledger *ledger, const struct cpu *cpu)
{
	if (cpu->row >= ROW_FIRST && cpu->turn.wait_before != WAIT_UNKNOWN)
		unsplit_of(ledger, cpu->row)->seen_waits += cpu->turn.wait_before;
}

static void book_amount(struct ledger *ledger, enum span_kind kind, uint32_t row, uint64_t amount)
{
	uint64_t end = MIN(ledger->now, ledger->limit);
	struct span *span =
		amount ? span_add(ledger, kind, row, CPU_UNKNOWN, end - amount, end, SPAN_AMOUNT)
		       : NULL;

	if (span && kind == SPAN_SLEEP)
		span->syscall = SYSCALL_UNKNOWN;
}

// Books what is held, of which between `least` and `most` was waiting.
static void book_held(struct ledger *ledger, uint32_t row, uint64_t least, uint64_t most)
{
	struct unsplit *unsplit = unsplit_of(ledger, row);
	uint64_t held = unsplit->held;

	// Any other source has no column for such waits.
	least = ledger->books.knows & (KNOWS_ONLY_TARGET | KNOWS_WAKEUPS) ? MIN(least, held) : 0;
	most = MIN(most, held);
	book_amount(ledger, SPAN_WAKEUP_WAIT, row, least);
	book_amount(ledger, SPAN_UNKNOWN, row, most - least);
	book_amount(ledger, SPAN_SLEEP, row, held - most);
	unsplit->elsewhere += held;
	unsplit->held = 0;
}

void unsplit_end_period(struct ledger *ledger)
{
	for (uint32_t row = ROW_FIRST; row < ledger->unsplit.count; row++)
		book_held(ledger, row, 0, UINT64_MAX);
}

void unsplit_forget(struct ledger *ledger, uint32_t row)
{
	if (row < ledger->unsplit.count)
		ledger->unsplit.items[row] = (struct unsplit){ 0 };
}

// The total covers the stretches that have ended, and with `blocked` the open one so far.
static void split(struct ledger *ledger, uint32_t row, uint64_t least, uint64_t most, bool blocked)
{
	struct unsplit *unsplit = unsplit_of(ledger, row);
	bool stays_open = account_of(ledger, row)->kind == ACCOUNT_UNSPLIT && !blocked;
	uint64_t open = stays_open ? unsplit->open : 0;

	book_held(ledger, row, less(least, less(unsplit->elsewhere, open)), most);
	*unsplit = (struct unsplit){
		.elsewhere = open,
		.open = open,
		.credit = stays_open ? less(least, less(unsplit->elsewhere, open)) : 0,
	};
}

static void lose_track(struct ledger *ledger, uint32_t row)
{
	struct account *account = account_of(ledger, row);

	if (kind_is_wait(account->kind))
		abandon_wait(ledger, row, 0);
	else if (account->kind == ACCOUNT_UNSPLIT)
		account->kind = SPAN_UNKNOWN;
}

void on_wait_total(struct ledger *ledger, const struct event *event)
{
	uint32_t row = row_of(ledger, event->wait_total.tid);
	unsigned reading = event->wait_total.reading;

	if (row < ROW_FIRST)
		return;
	if (account_of(ledger, row)->kind == ACCOUNT_UNSPLIT && reading != READING_EXACT &&
	    reading != READING_FIRST)
		hold(ledger, row, true);

	struct unsplit *unsplit = unsplit_of(ledger, row);
	uint64_t waited = less(event_counter_amount(event), unsplit->seen_waits) + unsplit->credit;

	switch (reading) {
	case READING_AT_MOST:
		book_held(ledger, row, 0, waited);
		break;
	case READING_ADRIFT:
		lose_track(ledger, row);
		// fall through
	case READING_FIRST:
		split(ledger, row, 0, UINT64_MAX, false);
		break;
	default:
		split(ledger, row, waited, waited, reading == READING_BLOCKED);
	}
}
