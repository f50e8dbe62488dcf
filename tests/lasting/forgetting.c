// SPDX-License-Identifier: GPL-2.0-or-later
// Forgetting changes no report and no recording, and keeps the rows and strings few.
#include <inttypes.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "harness.h"
#include "lasting/churn.h"
#include "ledger/state.h"
#include "source/recording/writer.h"
#include "view/top/top.h"

#define SEEDS 12
#define PHASE_SEEDS 2
#define SLOWDOWN 1000000 // so that a run lasts some dozens of seconds

static const struct view *const lasting_views[] = {
	&summary_view,  &threads_view, &cpus_view,    &latency_view, &noise_view, &top_view,
	&switches_view, &blocked_view, &profile_view, &path_view,    &info_view,
};

struct trial {
	struct churn churn;
	struct selection selection;
	struct view_run run;
	uint64_t interval;
	struct moment from;
	bool has_phase;
	unsigned markers_sent;
	int32_t target;
	struct ledger *ledger;

	VECTOR(char *) lines;
	uint64_t period, retired;
	size_t rows, strings, idle_groups, tid_pages; // at the end
};

static int compare_lines(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

static void note_row(struct trial *trial, const struct table *table, size_t row)
{
	size_t length;
	FILE *line = open_memstream(vector_add(&trial->lines), &length);

	fprintf(line, "%06" PRIu64 " %s:", trial->period, table->type->name);
	for (size_t i = 0; i < table->type->column_count; i++) {
		const struct cell *cell = &table_row(table, row)[i];

		if (cell->type == VALUE_TEXT)
			fprintf(line, " %s", cell->text);
		else if (cell->type == VALUE_NULL)
			fputs(" -", line);
		else if (!strstr(table->type->columns[i].name, "row"))
			fprintf(line, " %" PRId64, cell->number);
	}
	fclose(line);
}

static int end_period(void *context, const struct books *books)
{
	struct trial *trial = context;
	struct report report;

	view_report(&trial->run, books, &report);
	for (const struct table *table = report.tables; table < report.tables + report.table_count;
	     table++)
		for (size_t row = 0; row < table_row_count(table); row++)
			note_row(trial, table, row);
	vector_each (warning, &report.warnings) {
		ck_assert_msg(!strstr(*warning, "balance"), "%s", *warning);
		*vector_add(&trial->lines) = xasprintf("%06" PRIu64 " %s", trial->period, *warning);
	}
	report_release(&report);
	view_reset(&trial->run);
	trial->period++;
	return 0;
}

static void take_spans(void *context, const struct books *books, const struct span *spans,
		       size_t count)
{
	struct view_run *run = &((struct trial *)context)->run;

	if (run->view->fold)
		run->view->fold(run->state, books, spans, count);
}

static void keep(void *context, struct keeper *keeper)
{
	view_keep(&((struct trial *)context)->run, keeper);
}

static void forget(void *context, const struct books *books, uint32_t row)
{
	struct trial *trial = context;

	trial->retired++;
	view_forget(&trial->run, books, row);
}

static size_t count_tid_pages(const struct ledger *ledger)
{
	size_t size = TID_LIMIT * sizeof(*ledger->row_of_tid), count = 0;
	AUTO_FREE unsigned char *resident = xcalloc(size / getpagesize(), 1);

	ck_assert_int_eq(mincore(ledger->row_of_tid, size, resident), 0);
	for (size_t page = 0; page < size / getpagesize(); page++)
		count += resident[page] & 1;
	return count;
}

// The phase lasts from the second second to the fourth.
static int add_markers(void *context, const struct event *events, size_t count)
{
	static const char *const names[] = { "work", "afterwards" };
	struct trial *trial = context;

	for (const struct event *event = events; event < events + count; event++) {
		unsigned next = trial->markers_sent;

		ck_assert_int_eq(ledger_consume(trial->ledger, event, 1), 0);
		if (next == ARRAY_SIZE(names) || event->type != EVENT_WAKING ||
		    event->time < SIM_START + (next + 1) * 2 * NS_PER_S)
			continue;

		struct event marker = { event->time, EVENT_MARKER, .cpu = event->cpu,
					.current = event->current };

		marker.marker.kind = MARKER_ENTER;
		marker.marker.name = intern_string(&trial->churn.source.strings, names[next]);
		ck_assert_int_eq(ledger_consume(trial->ledger, &marker, 1), 0);
		trial->markers_sent++;
	}
	return 0;
}

static void run(struct trial *trial, const struct view *view, bool forgets)
{
	struct error error;

	trial->run = (struct view_run){ view,
					{ &trial->selection, .program = "alltime",
					  .window_words = "", .source_words = "-a" } };
	view_start(&trial->run);
	trial->ledger = ledger_create(&trial->churn.source,
				      &(struct ledger_options){
					      .from = trial->from,
					      .phase = trial->has_phase ? "work" : NULL,
					      .interval = trial->interval,
					      .target_pid = trial->target,
					      .span_kinds = view->span_kinds,
					      .event_types = view->event_types,
					      .wait_detail = view->wait_detail,
					      .stacks = view->stacks,
					      .take_spans = take_spans,
					      .end_period = end_period,
					      .forgets = forgets,
					      .keep = keep,
					      .forget = forget,
					      .context = trial,
				      });
	trial->churn.consume = trial->has_phase ? add_markers : ledger_consume;
	trial->churn.context = trial->has_phase ? (void *)trial : trial->ledger;
	churn_run(&trial->churn);
	ck_assert_msg(!ledger_finish(trial->ledger, &error), "%s", error.text);
	trial->rows = trial->ledger->books.threads.count;
	// The simulator's own names last.
	trial->strings =
		trial->churn.source.strings.by_id.count - MIN(trial->churn.forks, SIM_NAME_LIMIT);
	trial->idle_groups = trial->ledger->idle_groups.count;
	trial->tid_pages = count_tid_pages(trial->ledger);
	view_stop(&trial->run);
	ledger_destroy(trial->ledger);
	source_release(&trial->churn.source);
	selection_release(&trial->selection);
	if (trial->lines.count)
		qsort(trial->lines.items, trial->lines.count, sizeof(char *), compare_lines);
}

static void release(struct trial *trial)
{
	vector_each (line, &trial->lines)
		free(*line);
	free(trial->lines.items);
}

// Which holders of a CPU get named in a crowd depends on their rows' numbers, and on the room that
// retired rows have left. So those periods are not compared.
static void drop_crowded_periods(struct trial *trials[2])
{
	AUTO_FREE bool *is_crowded = xcalloc(trials[0]->period, sizeof(*is_crowded));
	size_t lines = trials[0]->lines.count;

	ck_assert_uint_eq(trials[0]->period, trials[1]->period);
	for (int i = 0; i < 2; i++)
		vector_each (line, &trials[i]->lines)
			if (strstr(*line, " others ") || strstr(*line, ">="))
				is_crowded[strtoul(*line, NULL, 10)] = true;
	for (int i = 0; i < 2; i++) {
		size_t kept = 0;

		vector_each (line, &trials[i]->lines) {
			if (is_crowded[strtoul(*line, NULL, 10)])
				free(*line);
			else
				trials[i]->lines.items[kept++] = *line;
		}
		trials[i]->lines.count = kept;
	}
	ck_assert_uint_ge(trials[0]->lines.count, lines / 2);
}

static struct trial plan(unsigned seed)
{
	struct trial trial = {
		.churn = { .sim = { seed, .cpus = 1 + seed % 3, .threads = 5, .switches = 3000,
				    .wakeups = seed % 2, .counters = true, .stormy = true },
			   .slowdown = SLOWDOWN,
			   .reuses_tids = seed % 5 == 4 },
		.selection.by = seed % 4,
		// Some waits and blocks outlast many short periods.
		.interval = seed % 3 ? 700 * NS_PER_MS : 3 * NS_PER_S,
		.target = seed % 6 == 1 ? SIM_FIRST_TID + 1 : 0,
	};

	if (seed % 4 == 3)
		trial.from = (struct moment){ MOMENT_OFFSET, 5 * NS_PER_S };
	if (seed % 6 == 2)
		*vector_add(&trial.selection.names) = "job-*1";
	if (seed % 6 == 3)
		*vector_add(&trial.selection.tids) = SIM_FIRST_TID + 20;
	return trial;
}

// It releases both.
static void expect_same_lines(struct trial *whole, struct trial *forgetful, int seed)
{
	const struct view *view = whole->run.view;

	if (view == &latency_view || view == &top_view)
		drop_crowded_periods((struct trial *[]){ whole, forgetful });
	for (size_t i = 0; i < MIN(whole->lines.count, forgetful->lines.count); i++)
		if (strcmp(whole->lines.items[i], forgetful->lines.items[i]) != 0)
			ck_abort_msg("%s, seed %d:\n%s\n%s", view->name, seed,
				     whole->lines.items[i], forgetful->lines.items[i]);
	ck_assert_uint_eq(whole->lines.count, forgetful->lines.count);
	release(whole);
	release(forgetful);
}

START_TEST(every_report_is_the_same)
{
	const struct view *view = lasting_views[_i / SEEDS];
	struct trial whole = plan(_i % SEEDS), forgetful = plan(_i % SEEDS);

	// A ledger that does not forget is safe from sweeps too.
	whole.churn.sweeps = _i % 2;
	forgetful.churn.sweeps = true;
	run(&whole, view, false);
	run(&forgetful, view, true);
	ck_assert_uint_gt(forgetful.retired, 50);
	ck_assert_uint_lt(forgetful.rows, whole.rows);
	ck_assert_uint_lt(forgetful.strings, whole.strings);
	expect_same_lines(&whole, &forgetful, _i % SEEDS);
}

// Its last interval is reported only when the source ends.
START_TEST(it_forgets_after_a_phase_and_reports_the_same)
{
	const struct view *view = lasting_views[_i / PHASE_SEEDS];
	struct trial whole = plan(_i % PHASE_SEEDS);

	whole.has_phase = true;
	whole.churn.sim.switches = 8000;

	struct trial forgetful = whole;

	forgetful.churn.sweeps = true;
	run(&whole, view, false);
	run(&forgetful, view, true);
	ck_assert_uint_eq(forgetful.markers_sent, 2);
	ck_assert_uint_lt(forgetful.rows, whole.rows / 4);
	ck_assert_uint_lt(forgetful.strings, whole.strings / 2);
	expect_same_lines(&whole, &forgetful, _i % PHASE_SEEDS);
}

// Then a lost fork can bring a retired tid back, so the rows differ. They must still balance.
START_TEST(losses_use_no_stale_row_or_string)
{
	struct trial trial = plan(_i);

	trial.churn.sim.loss = 300;
	trial.churn.sweeps = true;
	run(&trial, lasting_views[_i % ARRAY_SIZE(lasting_views)], true);
	ck_assert_uint_gt(trial.retired, 50);
	release(&trial);
}

START_TEST(ten_times_as_long_needs_no_more)
{
	const struct view *const chosen[] = { &top_view, &noise_view, &blocked_view };
	struct trial brief = plan(0), lasting = plan(0);

	brief.churn.sweeps = lasting.churn.sweeps = true;
	brief.churn.sim.switches = 12000;
	lasting.churn.sim.switches = 120000;
	run(&brief, chosen[_i], true);
	run(&lasting, chosen[_i], true);
	ck_assert_uint_gt(lasting.churn.forks, 8 * brief.churn.forks);
	ck_assert_uint_lt(lasting.rows, 2 * brief.rows);
	ck_assert_uint_lt(lasting.strings, 3 * brief.strings);
	ck_assert_uint_le(lasting.idle_groups, 2 * brief.idle_groups);
	release(&brief);
	release(&lasting);
}

START_TEST(without_an_interval_it_forgets_between_batches)
{
	static const struct view blind_view = { .name = "nothing", .wait_detail = true };
	struct trial trial = plan(0);

	trial.interval = 0;
	trial.churn.sweeps = true;
	trial.churn.sim.switches = 200000;
	run(&trial, &blind_view, true);
	ck_assert_uint_eq(trial.period, 1);
	ck_assert_uint_gt(trial.churn.forks, 8192);
	ck_assert_uint_lt(trial.rows, trial.churn.forks / 20);
	ck_assert_uint_lt(trial.strings, trial.churn.forks / 4);
	ck_assert_uint_le(trial.tid_pages, 4);
	release(&trial);
}

START_TEST(it_forgets_while_it_awaits_a_phase)
{
	struct churn churn = plan(0).churn;
	struct ledger *ledger = ledger_create(
		&churn.source,
		&(struct ledger_options){ .phase = "late", .interval = NS_PER_S, .forgets = true });

	churn.sim.switches = 50000;
	churn.consume = ledger_consume;
	churn.context = ledger;
	churn_run(&churn);
	ck_assert_uint_lt(ledger->books.threads.count, churn.forks / 5);
	ledger_destroy(ledger);
	source_release(&churn.source);
}

static char *record_churn(bool sweeps, size_t *size)
{
	AUTO_CLOSE int fd = memfd_create("recording", 0);
	struct churn churn = plan(0).churn;
	struct recording_writer *writer = recording_writer_create(fd, "memory", &churn.source);
	struct error error;

	churn.slowdown = 1; // so that a block outlasts many sweeps
	churn.sim.switches = 100000;
	churn.sweeps = sweeps;
	churn.consume = recording_write;
	churn.context = writer;
	churn_run(&churn);
	ck_assert_int_eq(recording_finish(writer, &error), 0);
	*size = recording_size(writer);
	recording_writer_destroy(writer);
	source_release(&churn.source);

	char *bytes = xcalloc(*size, 1);

	ck_assert_int_eq(pread(fd, bytes, *size, 0), *size);
	return bytes;
}

START_TEST(a_recording_is_the_same)
{
	size_t whole_size, swept_size;
	AUTO_FREE char *whole = record_churn(false, &whole_size);
	AUTO_FREE char *swept = record_churn(true, &swept_size);

	ck_assert_uint_eq(swept_size, whole_size);
	ck_assert(!memcmp(whole, swept, whole_size));
}

Suite *test_suite(void)
{
	Suite *suite = suite_create("forgetting");
	TCase *test_case = tcase_create("forgetting");

	tcase_set_timeout(test_case, 120);
	tcase_add_loop_test(test_case, every_report_is_the_same, 0,
			    ARRAY_SIZE(lasting_views) * SEEDS);
	tcase_add_loop_test(test_case, losses_use_no_stale_row_or_string, 0,
			    2 * ARRAY_SIZE(lasting_views));
	tcase_add_loop_test(test_case, ten_times_as_long_needs_no_more, 0, 3);
	tcase_add_test(test_case, without_an_interval_it_forgets_between_batches);
	tcase_add_test(test_case, it_forgets_while_it_awaits_a_phase);
	tcase_add_loop_test(test_case, it_forgets_after_a_phase_and_reports_the_same, 0,
			    ARRAY_SIZE(lasting_views) * PHASE_SEEDS);
	tcase_add_test(test_case, a_recording_is_the_same);
	suite_add_tcase(suite, test_case);
	return suite;
}
