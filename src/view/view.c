// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/view.h"

#include "base/cleanup.h"
#include "view/cost.h"
#include "view/names.h"
#include "view/units.h"

const struct view *const views[] = {
	&summary_view,  &threads_view, &cpus_view,    &latency_view, &noise_view,
	&switches_view, &blocked_view, &profile_view, &path_view,    &diff_view,
	&events_view,   &info_view,    NULL,
};

const struct view *view_find(const char *name)
{
	for (const struct view *const *view = views; *view; view++)
		if (!strcmp((*view)->name, name))
			return *view;
	return NULL;
}

void view_start(struct view_run *run)
{
	if (run->view->create)
		run->state = run->view->create(&run->request);
}

const char *loss_advice(const struct source *source)
{
	const struct fact *overflowed = source_fact(source, FACT_OVERFLOWED);

	if (!overflowed)
		return "";
	return overflowed->number ? " Buffers overflowed: record with a larger --buffer-size."
				  : " No buffer overflowed: the kernel did not report them.";
}

static void warn_of_loss(const struct books *books, struct report *report)
{
	if (!books->lost_events)
		return;
	report_warn(
		report,
		"Events were lost: at least %s. The time that they covered is booked as unknown, and counts may be too low.%s",
		say_count(books->lost_events).text, loss_advice(books->source));
}

bool sees_all_interrupts(const struct books *books)
{
	const unsigned both = KNOWS_HARDIRQS | KNOWS_SOFTIRQS;

	// Our recorder takes every kind. Another tracer takes those that it was told to.
	return (books->knows & both) == both &&
	       (books->knows & KNOWS_ALL_INTERRUPTS || !source_fact(books->source, FACT_TRACER));
}

void warn_of_hidden_wakers(const struct books *books, struct report *report)
{
	if (books->hides_wakers && !sees_all_interrupts(books))
		report_warn(
			report,
			"Wakers are unknown where the source cannot tell a thread from an interrupt "
			"that cut into it. Read the perf.data or trace.dat itself, or record the "
			"events of devices, softirqs and irq_vectors too.");
}

static void warn_of_other_phases(const struct books *books, const struct view_request *request,
				 struct report *report)
{
	vector_each (mark, &books->marks) {
		const char *name = text_of(books, mark->name);

		if (books->last_period && mark->name == books->phase && mark->count > 1 &&
		    !request->numbers_phase)
			report_warn(
				report,
				"The phase '%s' begins %s times. This is the first; --phase '%s#2' is the second.",
				name, say_count(mark->count).text, name);
	}
}

static bool sums_would_wrap(const struct books *books)
{
	double of_cpus = (double)(books->to - books->from) * cpuset_count(&books->cpus);
	double of_threads = 0;

	vector_each (thread, &books->threads)
		of_threads += (double)books_thread_wall(books, thread);
	return MAX(of_cpus, of_threads) >= (double)TIME_LIMIT;
}

void view_report(struct view_run *run, const struct books *books, struct report *report)
{
	const struct view *view = run->view;
	const struct source *source = books->source;

	*report = (struct report){
		.view = view->name,
		.origin = books->origin,
		.from = books->from,
		.to = books->to,
		.lost_events = books->lost_events,
		.shed_rows = run->request.shed_rows,
		.context = run->request.context,
	};
	for (size_t i = 0; i < REPORT_TABLE_LIMIT && view->tables[i]; i++)
		report_table(report, view->tables[i]);
	note_recording_cost(source, report);
	warn_of_loss(books, report);
	warn_of_other_phases(books, &run->request, report);
	while (run->warnings_given < source->warnings.count)
		report_warn(report, "%s", source->warnings.items[run->warnings_given++]);

	if (!view->takes_any_length && sums_would_wrap(books))
		report->failure =
			"the time of all threads, or of all CPUs, adds up to more than the limit of 292 years. Use --interval, or --from and --to.";
	else if (view->report)
		view->report(run->state, books, report);

	if (books->last_period)
		selection_warn(run->request.selection, books, report);
	for (struct table *table = report->tables; table < report->tables + report->table_count;
	     table++)
		for (size_t row = 0; row < table_row_count(table); row++)
			table_withhold(table->type, table_row(table, row), books->knows);
}

void view_reset(struct view_run *run)
{
	if (run->view->reset)
		run->view->reset(run->state);
}

void view_keep(struct view_run *run, struct keeper *keeper)
{
	selection_end_round(run->request.selection);
	if (run->view->keep)
		run->view->keep(run->state, keeper);
}

void view_forget(struct view_run *run, const struct books *books, uint32_t row)
{
	selection_forget(run->request.selection, books, row);
	if (run->view->forget)
		run->view->forget(run->state, row);
}

void view_stop(struct view_run *run)
{
	if (run->state)
		run->view->destroy(TAKE(run->state));
}

const char *view_command(struct report *report, const struct view_request *request,
			 const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	AUTO_FREE char *words = xvasprintf(format, arguments);
	int name_length = strcspn(words, " ");

	va_end(arguments);
	// A window of the view's own replaces the user's, which may be a phase.
	return report_keep(report, "%s %.*s%s%s %s", request->program, name_length, words,
			   strstr(words, " --from @") ? "" : request->window_words,
			   words + name_length, request->source_words);
}
