// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/switches/items.h"

#include "view/units.h"

#define NOTABLE_PART 10   // a tenth of the total is worth a finding,
#define NOTABLE_COUNT 100 // if it is this many
#define TOLERATED_PART 1000

enum {
	ITEM,
	TRACED,
	REPORTED,
	VOLUNTARY,
	INVOLUNTARY,
	RATE,
	MIGRATIONS,
	REPORTED_VOLUNTARY,
	REPORTED_INVOLUNTARY,
	RUSAGE,
	COLUMN_COUNT
};

static const struct column columns[COLUMN_COUNT] = {
	[ITEM] = { "item", "ITEM", VALUE_TEXT,
		   "target, other, idle, total; and unknown, if the source does not say who left",
		   SHOWN },
	[TRACED] = { "traced", "TRACED", VALUE_COUNT, "its switch-outs among the events", SHOWN },
	[REPORTED] = { "reported", "REPORTED", VALUE_COUNT,
		       "by the kernel's counters: the threads' own, or ctxt for the total", SHOWN },
	[VOLUNTARY] = { "voluntary", "VOLUNTARY", VALUE_COUNT,
			"those traced in which a thread blocked or ended", SHOWN },
	[INVOLUNTARY] = { "involuntary", "INVOLUNTARY", VALUE_COUNT,
			  "those traced in which it was still runnable", SHOWN },
	[RATE] = { "per_second", "PER_S", VALUE_COUNT, "those traced, for each second", SHOWN },
	[MIGRATIONS] = { "migrations", "MIGRATIONS", VALUE_COUNT,
			 "how often a thread was moved to another CPU", SHOWN, KNOWS_MIGRATIONS },
	[REPORTED_VOLUNTARY] = { "reported_voluntary", "REPORTED_VOLUNTARY", VALUE_COUNT,
				 "the threads' nvcsw, which pidstat shows as cswch",
				 .needs = KNOWS_SWITCH_COUNTERS },
	[REPORTED_INVOLUNTARY] = { "reported_involuntary", "REPORTED_INVOLUNTARY", VALUE_COUNT,
				   "the threads' nivcsw, which pidstat shows as nvcswch",
				   .needs = KNOWS_SWITCH_COUNTERS },
	[RUSAGE] = { "rusage", "RUSAGE", VALUE_COUNT,
		     "for a whole command, what wait4 and time report" },
};

const struct table_type item_table = {
	.name = "items",
	.noun = "items",
	.is_sum = true,
	.columns = columns,
	.column_count = COLUMN_COUNT,
};

struct items {
	struct switch_outs target, other, idle, unknown, total;
	bool has_target;
	bool is_partial; // the source follows only certain threads
	struct cell ctxt, rusage;
};

// A command's figure is for all of its life, and all of its threads.
static struct cell find_rusage(const struct view_request *request, const struct books *books)
{
	const struct fact *wall = source_fact(books->source, FACT_COMMAND_WALL);
	const struct fact *voluntary = source_fact(books->source, FACT_COMMAND_VOLUNTARY);
	const struct fact *involuntary = source_fact(books->source, FACT_COMMAND_INVOLUNTARY);

	if (!wall || !voluntary || !involuntary || request->target_replaced ||
	    request->selection->has_cpus || selection_names_threads(request->selection) ||
	    books->from != books->origin || books->to - books->from < (uint64_t)wall->number)
		return (struct cell){ 0 };
	return cell_number((uint64_t)voluntary->number + involuntary->number);
}

static struct items add_up(const struct traffic *traffic, const struct books *books)
{
	struct selection *selection = traffic->selection;
	bool by_name = selection_names_threads(selection);
	struct items items = {
		.idle = traffic->rows.items[ROW_IDLE],
		.unknown = traffic->rows.items[ROW_NOBODY],
		.has_target = by_name || books->has_target,
		.is_partial = source_fact(books->source, FACT_COVERAGE),
	};

	for (uint32_t row = 0; row < books->threads.count; row++) {
		bool is_target = by_name ? selection_has_thread(selection, books, row)
					 : books->threads.items[row].is_target;

		switch_outs_add(&items.total, &traffic->rows.items[row]);
		if (row >= ROW_FIRST)
			switch_outs_add(is_target ? &items.target : &items.other,
					&traffic->rows.items[row]);
	}
	if (!selection->has_cpus)
		items.ctxt = cell_sample(&traffic->ctxt, books);
	return items;
}

// Without `outs`, its switches are not known.
static struct cell *add_item(struct report *report, const char *name,
			     const struct switch_outs *outs)
{
	struct cell *row = table_add_row(report_table(report, &item_table));

	row[ITEM] = cell_text(name);
	if (outs) {
		row[TRACED] = cell_number(outs->traced);
		row[RATE] = cell_rate(outs->traced, report->to - report->from);
	}
	return row;
}

static struct cell *add_threads(struct report *report, const char *name,
				const struct switch_outs *outs, bool has_counters)
{
	struct cell *row = add_item(report, name, outs);

	if (!outs)
		return row;
	row[VOLUNTARY] = cell_number(outs->voluntary);
	row[INVOLUNTARY] = cell_number(outs->involuntary);
	row[MIGRATIONS] = cell_number(outs->migrations);
	if (has_counters) {
		row[REPORTED] = cell_number(switch_outs_reported(outs));
		row[REPORTED_VOLUNTARY] = cell_number(outs->voluntary + outs->unseen_voluntary);
		row[REPORTED_INVOLUNTARY] =
			cell_number(outs->involuntary + outs->unseen_involuntary);
	}
	return row;
}

static void add_rows(struct report *report, const struct items *items, bool has_counters)
{
	bool is_whole = !items->is_partial;

	add_threads(report, "target", &items->target, has_counters)[RUSAGE] = items->rusage;
	add_threads(report, "other", is_whole || !items->has_target ? &items->other : NULL,
		    has_counters);
	add_item(report, "idle", is_whole ? &items->idle : NULL);
	if (is_whole && items->unknown.traced)
		add_item(report, "unknown", &items->unknown);

	struct cell *total = add_item(report, "total", is_whole ? &items->total : NULL);

	total[REPORTED] = items->ctxt;
	total[MIGRATIONS] = cell_number_if(is_whole, items->total.migrations);
}

static bool is_notable(uint64_t part, const struct items *items)
{
	return part >= NOTABLE_COUNT && part >= items->total.traced / NOTABLE_PART;
}

static const char *say_comparison(struct report *report, const struct items *items)
{
	uint64_t total =
		items->ctxt.type != VALUE_NULL ? (uint64_t)items->ctxt.number : items->total.traced;
	uint64_t own = items->has_target ? items->target.traced : items->other.traced;

	return report_keep(report, "vmstat counts %s switches, %.1f times the %s that %s",
			   say_count(total).text, (double)total / (double)own, say_count(own).text,
			   items->has_target ? "perf stat and pidstat count for the target"
					     : "pidstat counts for all threads");
}

// The tools have no --cpu, and a factor needs something to multiply.
static void explain_factor(struct report *report, const struct view_request *request,
			   const struct items *items)
{
	bool of_others = items->has_target && is_notable(items->other.traced, items);

	if (items->is_partial || request->selection->has_cpus ||
	    !(items->has_target ? items->target.traced : items->other.traced))
		return;
	if (is_notable(items->idle.traced, items))
		report_add_finding(
			report, "idle_switches", NULL,
			"%s. Both are right: the idle task made %s. A thread that blocks on an otherwise idle CPU switches out once, and the idle task once more when the CPU has work again.",
			say_comparison(report, items), say_count(items->idle.traced).text);
	if (of_others)
		report_add_finding(
			report, "other_switches",
			view_command(report, request, "threads --everyone --sort voluntary"),
			"%sOther threads made %s (%s) of vmstat's count.",
			is_notable(items->idle.traced, items)
				? ""
				: report_keep(report, "%s. ", say_comparison(report, items)),
			say_count(items->other.traced).text,
			say_share(items->other.traced, items->total.traced).text);
}

static void explain_counters(struct report *report, const struct items *items, bool has_counters)
{
	uint64_t unseen = switch_outs_reported(&items->target) - items->target.traced;
	uint64_t traced = items->total.traced, ctxt = items->ctxt.number;
	uint64_t apart = MAX(traced, ctxt) - MIN(traced, ctxt);

	if (has_counters && unseen)
		report_add_finding(report, "unseen_switches", NULL,
				   "The target's own counters show %s more than the events do%s.",
				   say_count(unseen).text,
				   report->lost_events ? ": events were lost" : "");
	if (items->ctxt.type != VALUE_NULL && !items->is_partial && apart > ctxt / TOLERATED_PART)
		report_add_finding(report, "total_differs", NULL,
				   "The kernel's total is %s %s than ours: %sit is read a moment "
				   "away from each end of the period.",
				   say_count(apart).text, ctxt > traced ? "more" : "less",
				   report->lost_events && ctxt > traced ? "events were lost, and "
									: "");
	if (items->rusage.type != VALUE_NULL &&
	    (uint64_t)items->rusage.number < items->target.traced)
		report_remark(report,
			      "wait4, and so time, reports %s for the target: it misses the last "
			      "switches of threads that exit, and children that nobody waited for.",
			      say_count(items->rusage.number).text);
}

void report_items(struct report *report, const struct view_request *request,
		  const struct traffic *traffic, const struct books *books)
{
	struct items items = add_up(traffic, books);
	bool has_counters = traffic_has_counters(traffic, books);

	items.rusage = find_rusage(request, books);
	report->headline = report_keep(
		report, "%s switch%s%s in %s", say_count(items.total.traced).text,
		items.total.traced == 1 ? "" : "es", items.is_partial ? " of certain threads" : "",
		say_duration(books->to - books->from).text);
	add_rows(report, &items, has_counters);
	explain_factor(report, request, &items);
	explain_counters(report, &items, has_counters);
	if (!items.has_target && books->last_period)
		report_remark(report,
			      "There is no target: -p, --cgroup, --tid or --name picks one.");
}
