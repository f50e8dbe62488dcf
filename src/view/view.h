// SPDX-License-Identifier: GPL-2.0-or-later
// A view folds spans into a report. A new one is a file and a row in view.c.
#pragma once

#include "ledger/ledger.h"
#include "view/report.h"
#include "view/selection.h"

// Either part may be 0.
struct slowdown {
	bool is_set;
	uint64_t ns;
	double share;
};

// What the user asked of a view. It outlasts the view's state.
struct view_request {
	struct selection *selection;
	// --top: 0 without it, SIZE_MAX for all. Tables are cut for the view; this is for the lists
	// that it bounds as it folds.
	size_t top;
	uint64_t max_noise; // 0 without --max-noise
	struct slowdown max_slowdown;
	const struct hindsight *hindsight; // or NULL

	// For view_command(): "alltime" or "sudo alltime", and the shell-quoted words that give the
	// same window (each after a space) and the same source again.
	const char *program, *window_words, *source_words;
	bool source_is_file;  // those words give the very same events again
	bool numbers_phase;   // --phase says which of several it means
	bool target_replaced; // -p or --cgroup picked another target than the file's own

	// For an export.
	const struct exporter *exporter;
	int export_fd;

	// A streaming view hands over each row of its main table as it folds.
	void (*take_row)(void *context, const struct books *books, const struct cell *row);
	void (*shed_rows)(void *context, struct table *table); // as in a report
	void *context;
};

// The options that may make no sense in a view.
enum view_options {
	TAKES_FILTERS = BIT(0), // --cpu, --tid, --name and --everyone
	TAKES_BY = BIT(1),
	TAKES_MAX_NOISE = BIT(2),
	TAKES_THREAD = BIT(3),   // --tid and --name alone
	TAKES_BASELINE = BIT(4), // a file to read first, and --max-slowdown
	TAKES_FORMAT = BIT(5),   // it writes a file of its own, and its report holds only warnings
	TAKES_METRICS = BIT(6),  // --listen, --max-cgroups and --cgroup-depth
};

/*
 * What every report needs is done for the view: cells whose column needs what the source does not
 * know become null, tables are sorted and cut, and there are warnings about lost events, about the
 * source, and about a filter or target that matched nothing.
 */
struct view {
	const char *name;
	const char *help; // a phrase of at most 64 characters
	// All that it reports, the main table first. They exist, empty, when report() is called.
	const struct table_type *tables[REPORT_TABLE_LIMIT];
	unsigned options;
	bool streams;
	bool takes_any_length; // none of its sums wraps at 292 years

	unsigned span_kinds; // as in ledger_options
	unsigned event_types;
	bool wait_detail;
	bool stacks;
	bool wants_hindsight; // with intervals, a first pass over a file
	bool needs_bpf;       // to record for it

	// Those that a view has no use for may be NULL.
	void *(*create)(const struct view_request *request);
	void (*fold)(void *state, const struct books *books, const struct span *spans,
		     size_t count);
	void (*report)(void *state, const struct books *books, struct report *report);
	void (*reset)(void *state); // after report(), if another period follows
	// For whatever reset() leaves of rows and string ids, as in ledger_options.
	void (*keep)(void *state, struct keeper *keeper);
	void (*forget)(void *state, uint32_t row);
	void (*destroy)(void *state);
};

// The first is the default, and NULL follows the last.
extern const struct view *const views[];

extern const struct view blocked_view, profile_view;
extern const struct view summary_view, threads_view, cpus_view, latency_view, noise_view,
	events_view, info_view;
extern const struct view switches_view;

extern const struct view path_view, diff_view;

const struct view *view_find(const char *name);

// A view at work on one source. Set `view` and `request`, then start it.
struct view_run {
	const struct view *view;
	struct view_request request;
	void *state;
	size_t warnings_given; // each of the source's goes into one report only
};

void view_start(struct view_run *run);

// Has the view report on the period that has just ended, and adds what every report needs.
void view_report(struct view_run *run, const struct books *books, struct report *report);

// Makes the view ready for another period, once its report has been released.
void view_reset(struct view_run *run);

// For a ledger that forgets, at the end of each interval.
void view_keep(struct view_run *run, struct keeper *keeper);
void view_forget(struct view_run *run, const struct books *books, uint32_t row);

void view_stop(struct view_run *run);

// Whether the source has the events of devices, of the timer and of softirqs.
bool sees_all_interrupts(const struct books *books);

// Says why wakers are unknown, if the source cannot tell a waker from the thread that an interrupt
// cut into.
void warn_of_hidden_wakers(const struct books *books, struct report *report);

// What is known of why events were lost: a sentence after a space, or "".
const char *loss_advice(const struct source *source);

// A command for the same source: the format gives the view and its options, as "latency --tid 7".
const char *view_command(struct report *report, const struct view_request *request,
			 const char *format, ...) PRINTF_LIKE(3, 4);
