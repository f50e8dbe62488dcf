// SPDX-License-Identifier: GPL-2.0-or-later
// The view `events`: every turn on a CPU, streamed in the order in which the turns end.
#include <stdlib.h>

#include "view/groups.h"
#include "view/view.h"

enum {
	TIME,
	CPU,
	TID,
	PID,
	NAME,
	WAIT,
	RUN,
	STATE,
	WAKER,
	WAKER_TID,
	WAKER_KIND,
	IOWAIT,
	START,
	CUT,
	COLUMN_COUNT,
};

static const struct column columns[COLUMN_COUNT] = {
	[TIME] = { "time_ns", "TIME", VALUE_TIME, "when the turn ended", SHOWN, .width = 12 },
	[CPU] = { "cpu", "CPU", VALUE_ID, "where it ran", SHOWN, .width = 3 },
	[TID] = { "tid", "TID", VALUE_ID, "the thread's id; 0 for the idle task", SHOWN,
		  .width = 7 },
	[PID] = { "pid", "PID", VALUE_ID, "its process's id", .width = 7 },
	[NAME] = { "name", "NAME", VALUE_TEXT, "its name at that time", SHOWN, .width = 15 },
	[WAIT] = { "wait_ns", "WAIT", VALUE_DURATION, "how long it had waited for this turn", SHOWN,
		   .width = 7 },
	[RUN] = { "run_ns", "RUN", VALUE_DURATION,
		  "the turn's length inside the window, interrupts included", SHOWN, .width = 7 },
	[STATE] = { "state", "STATE", VALUE_TEXT,
		    "the state that it left in: R, R+, S, I, D, T, t, P, X or Z; ? if undecoded; R+/I where the kernel does not tell these apart; S/D for any block, without root",
		    SHOWN },
	[WAKER] = { "waker", "WAKER", VALUE_TEXT,
		    "the name of the thread or interrupt that woke it for this turn", SHOWN,
		    KNOWS_WAKEUPS, .width = 15 },
	[WAKER_TID] = { "waker_tid", "WAKER_TID", VALUE_ID, "the waker's id, if it is a thread",
			.needs = KNOWS_WAKEUPS },
	[WAKER_KIND] = { "waker_kind", "WAKER_KIND", VALUE_TEXT, "thread, idle, hardirq or softirq",
			 .needs = KNOWS_WAKEUPS },
	[IOWAIT] = { "iowait", "IOWAIT", VALUE_BOOLEAN, "whether it left to wait for I/O",
		     .needs = KNOWS_IOWAIT },
	[START] = { "start_ns", "START", VALUE_TIME, "when the turn began: time_ns less run_ns" },
	[CUT] = { "cut", "CUT", VALUE_TEXT,
		  "which edge of the turn the window or a loss hides: start, end or both",
		  .width = 5 },
};

static const struct table_type turn_table = {
	.name = "turns",
	.noun = "turns",
	.columns = columns,
	.column_count = COLUMN_COUNT,
};

static const char *const state_letters[TASK_STATE_COUNT] = {
	[TASK_UNDECODED] = "?",
	[TASK_RUNNABLE] = "R",
	[TASK_PREEMPTED] = "R+",
	[TASK_SLEEPING] = "S",
	[TASK_IDLE] = "I",
	[TASK_UNINTERRUPTIBLE] = "D",
	[TASK_IOWAIT] = "D",
	[TASK_STOPPED] = "T",
	[TASK_TRACED] = "t",
	[TASK_PARKED] = "P",
	[TASK_DEAD] = "X",
	[TASK_ZOMBIE] = "Z",
	[TASK_PREEMPTED_OR_IDLE] = "R+/I",
	[TASK_THROTTLED] = "R",
	[TASK_BLOCKED] = "S/D",
};

struct events {
	const struct view_request *request;
};

static void *create(const struct view_request *request)
{
	struct events *events = xcalloc(1, sizeof(*events));

	events->request = request;
	return events;
}

static bool is_selected(struct selection *selection, const struct books *books,
			const struct span *turn)
{
	if (!selection_has_cpu(selection, turn->cpu))
		return false;
	if (turn->row < ROW_FIRST)
		return selection_has_all_threads(selection, books);
	return selection_has_thread(selection, books, turn->row);
}

static const char *hidden_edges(const struct span *turn)
{
	if (turn->flags & SPAN_START_UNSEEN)
		return turn->flags & SPAN_END_UNSEEN ? "both" : "start";
	return turn->flags & SPAN_END_UNSEEN ? "end" : NULL;
}

static void describe_turn(struct cell *row, const struct books *books, const struct span *turn)
{
	bool ended = !(turn->flags & SPAN_END_UNSEEN);
	int32_t pid = turn->row < ROW_FIRST ? TID_UNKNOWN : books->threads.items[turn->row].pid;

	row[TIME] = cell_number(turn->to);
	row[CPU] = cell_number(turn->cpu);
	row[TID] = cell_tid(turn->row == ROW_IDLE ? TID_IDLE : actor_tid(books, turn->row));
	row[PID] = cell_tid(pid);
	row[NAME] = cell_text(actor_name(books, turn->row));
	row[WAIT] = cell_number_if(turn->wait_before != WAIT_UNKNOWN, turn->wait_before);
	row[RUN] = cell_number(turn->to - turn->from);
	row[STATE] = cell_text(ended ? state_letters[turn->left_state] : NULL);
	row[WAKER] =
		cell_text(actor_name(books, turn->cause)
				  ?: (actor_is_row(turn->cause) ? NULL : actor_kind(turn->cause)));
	row[WAKER_TID] = cell_tid(actor_tid(books, turn->cause));
	row[WAKER_KIND] = cell_text(actor_kind(turn->cause));
	row[IOWAIT] = cell_number_if(ended, turn->left_state == TASK_IOWAIT);
	row[START] = cell_number(turn->from);
	row[CUT] = cell_text(hidden_edges(turn));
	table_withhold(&turn_table, row, books->knows);
}

static void fold(void *state, const struct books *books, const struct span *spans, size_t count)
{
	const struct view_request *request = ((struct events *)state)->request;
	struct cell row[COLUMN_COUNT];

	for (const struct span *turn = spans; turn < spans + count; turn++) {
		if (!is_selected(request->selection, books, turn))
			continue;
		describe_turn(row, books, turn);
		request->take_row(request->context, books, row);
	}
}

static void report_doubts(UNUSED void *state, const struct books *books, struct report *report)
{
	warn_of_hidden_wakers(books, report);
}

const struct view events_view = {
	.name = "events",
	.help = "every turn on a CPU, with the wait before it and the waker",
	.tables = { &turn_table },
	.options = TAKES_FILTERS,
	.streams = true,
	.span_kinds = BIT(SPAN_TURN),
	.takes_any_length = true,
	.create = create,
	.fold = fold,
	.report = report_doubts,
	.destroy = free,
};
