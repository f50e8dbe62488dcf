// SPDX-License-Identifier: GPL-2.0-or-later
// Fills the tables from a survey.
#include <stdlib.h>

#include "base/cleanup.h"
#include "view/groups.h"
#include "view/noise/columns.h"
#include "view/noise/survey.h"

// Text leaves out the other CPUs, if those that are watched have rows.
static void show_so_far(const struct survey *survey, const struct table_type *type, unsigned rank)
{
	struct table *table = report_table(survey->report, type);

	if (rank <= survey->watched_rank && table_row_count(table))
		table->text_rows = MIN(table_row_count(table), type->text_rows ?: SIZE_MAX);
}

static void add_source(const struct survey *survey, const struct noise_source *source)
{
	const struct books *books = survey->books;
	struct cell *row = table_add_row(report_table(survey->report, &noise_table));
	struct label label = source->key.label;
	uint64_t period = rhythm_period(&source->rhythm);

	label.origin = source->origin;
	row[SOURCE_CPU] = cell_number(source->key.cpu);
	row[SOURCE_KIND] = cell_text(label_kind_name(source->key.kind));
	row[SOURCE_NAME] = cell_string(books, label.name);
	row[SOURCE_TID] = cell_tid(source->tid);
	row[SOURCE_OWN] = cell_number(source->key.own);
	row[SOURCE_COUNT] = cell_number(source->count);
	row[SOURCE_ENTRIES] = cell_number(source->entries);
	row[SOURCE_RATE] = cell_rate(source->count, books->to - books->from);
	row[SOURCE_TOTAL] = cell_number_if(source->timed, source->ns);
	row[SOURCE_MAX] = cell_number_if(source->timed, source->longest);
	row[SOURCE_MAX_AT] = cell_number_if(source->timed, source->longest_at);
	row[SOURCE_PERIOD] = cell_number_if(period, period);
	row[SOURCE_FUNCTION] = cell_string(books, label.function);

	CLEANUP(report_release) struct report pieces = { 0 }; // of the cause, which are not kept
	const char *cause = say_cause(&pieces, books, source->key.kind, &label);
	bool has_author = label.origin.link != LINK_NONE && label.origin.link != LINK_HELD;

	if (cause)
		row[SOURCE_CAUSE] = cell_text(
			say(survey, "%s%s", cause,
			    has_author && source->has_other_wakers ? ", and by others" : ""));
	if (!has_author || source->has_other_wakers)
		return;
	row[SOURCE_BY] = cell_string(books, label.origin.by);
	row[SOURCE_BY_TID] = cell_tid(label.origin.tid);
	row[SOURCE_BY_CPU] = cell_number_if(label.origin.cpu != CPU_UNKNOWN, label.origin.cpu);
}

static void add_cpu(const struct survey *survey, const struct surveyed_cpu *cpu)
{
	const struct books *books = survey->books;
	const struct guest *guest = cpu->guest;
	struct cell *row = table_add_row(report_table(survey->report, &noise_cpu_table));
	bool by_thread = survey->noise->by_thread;
	uint64_t left = by_thread ? guest->running
				  : books->to - books->from - cpu->cpu->unknown_ns - cpu->noise_ns;

	row[CPU_ID] = cell_number(cpu->cpu->id);
	row[CPU_ISOLATED] = cell_number_if(
		cpu->isolated || source_fact(books->source, SETUP_ISOLCPUS), cpu->isolated);
	row[CPU_PROGRAM] = cell_text(actor_name(books, guest->row));
	row[CPU_PROGRAM_TID] = cell_tid(actor_tid(books, guest->row));
	row[CPU_WANTED] = cell_number(left + cpu->noise_ns);
	row[CPU_LEFT] = cell_number_if(left + cpu->noise_ns, left);
	row[CPU_INTERRUPTIONS] = cell_number(cpu->interruptions);
	row[CPU_NOISE] = cell_number(cpu->noise_ns);
	row[CPU_OWN] = cell_number_if(by_thread, cpu->own_ns);
	row[CPU_MAX] = cell_number(cpu->longest);
	row[CPU_QUIET] = cell_number(guest->quiet.ns);
	row[CPU_QUIET_AT] = cell_number_if(guest->quiet.ns, guest->quiet.at);
	row[CPU_WAKEUP] = cell_number_if(by_thread, cpu->cpu->wakeup_ns);
	row[CPU_UNKNOWN_TIME] = cell_number(cpu->cpu->unknown_ns);
}

// "kworker/1:1 (vmstat_update) 41.0 us [local_timer 3.20 us], yes x2 8.00 ms"
static const char *say_contents(const struct survey *survey, const struct episode *episode)
{
	const char *text = "";

	for (size_t i = 0; i < episode->part_count; i++) {
		const struct episode_part *part = &episode->parts[i];
		const char *name =
			text_of(survey->books, part->name) ?: label_kind_name(part->kind);
		const char *function = text_of(survey->books, part->function);

		name = function ? say(survey, "%s (%s)", name, function) : name;
		name = part->count > 1 ? say(survey, "%s x%u", name, part->count) : name;
		text = say(survey, "%s%s%s%s %s%s", text,
			   !i             ? ""
			   : part->nested ? " "
					  : ", ",
			   part->nested ? "[" : "", name, say_duration(part->ns).text,
			   part->nested ? "]" : "");
	}
	if (!*text)
		return NULL;
	return episode->partial ? say(survey, "%s, and more", text) : text;
}

struct ranked_episode {
	const struct episode *episode;
	uint8_t rank;
};

static int compare_episodes(const void *left, const void *right)
{
	const struct ranked_episode *a = left, *b = right;

	return COMPARE(a->rank, b->rank) ?: COMPARE(b->episode->ns, a->episode->ns) ?:
	       COMPARE(a->episode->from, b->episode->from) ?: COMPARE(a->episode->cpu, b->episode->cpu);
}

static void add_worst(const struct survey *survey)
{
	VECTOR(struct ranked_episode) all = { 0 };

	vector_each (cpu, &survey->cpus)
		vector_each (episode, &cpu->guest->worst)
			*vector_add(&all) = (struct ranked_episode){ episode, cpu->rank };
	if (all.count)
		qsort(all.items, all.count, sizeof(*all.items), compare_episodes);
	for (size_t i = 0; i < MIN(all.count, survey->noise->worst_room); i++) {
		const struct episode *episode = all.items[i].episode;
		struct cell *row = table_add_row(report_table(survey->report, &noise_worst_table));

		row[WORST_AT] = cell_number(episode->from);
		row[WORST_CPU] = cell_number(episode->cpu);
		row[WORST_TID] = cell_tid(actor_tid(survey->books, episode->row));
		row[WORST_NAME] = cell_text(actor_name(survey->books, episode->row));
		row[WORST_LENGTH] = cell_number(episode->ns);
		row[WORST_CONTENTS] = cell_text(say_contents(survey, episode));
		show_so_far(survey, &noise_worst_table, all.items[i].rank);
	}
	free(all.items);
}

static void add_tick(const struct survey *survey, const struct noise_cpu *cpu)
{
	static const char *const states[] = { "unknown", "stopped", "running" };
	const struct tick_total *totals = cpu->tick.totals;

	if (totals[TICK_UNKNOWN].ns == survey->books->to - survey->books->from &&
	    !totals[TICK_UNKNOWN].ticks)
		return;
	for (unsigned i = 1; i <= TICK_STATE_COUNT; i++) {
		unsigned state = i % TICK_STATE_COUNT; // the unknown time comes last
		const struct tick_total *total = &totals[state];

		if (!total->ns && !total->ticks)
			continue;

		struct cell *row = table_add_row(report_table(survey->report, &noise_tick_table));

		row[TICK_CPU] = cell_number(cpu->id);
		row[TICK_STATE] = cell_text(states[MIN(state, TICK_RUNNING)]);
		if (state >= TICK_HELD)
			row[TICK_DEPENDENCY] = cell_text(dependency_name(state - TICK_HELD));
		row[TICK_STRETCHES] = cell_number(total->stretches);
		row[TICK_TICKS] = cell_number_if(survey->noise->saw_tick, total->ticks);
		row[TICK_TOTAL] = cell_number(total->ns);
		row[TICK_MAX] = cell_number(total->longest);
		row[TICK_MAX_AT] = cell_number_if(total->ns, total->longest_at);
	}
}

static const char *say_headline(const struct survey *survey)
{
	struct cpuset watched = { 0 };
	uint64_t count = 0, ns = 0, own_ns = 0;

	vector_each (cpu, &survey->cpus) {
		if (cpu->rank > survey->watched_rank)
			break;
		cpuset_add(&watched, cpu->cpu->id);
		count += cpu->interruptions;
		ns += cpu->noise_ns + cpu->own_ns;
		own_ns += cpu->own_ns;
	}
	return say(
		survey, "%s interruption%s took %s from %s%s in %s%s", say_count(count).text,
		plural(count), say_duration(ns).text,
		survey->noise->by_thread ? "the program on " : "", say_cpu_list(survey, &watched),
		say_duration(survey->books->to - survey->books->from).text,
		own_ns ? say(survey, "; its own threads took %s of that", say_duration(own_ns).text)
		       : "");
}

static void explain_program(const struct survey *survey)
{
	const struct surveyed_cpu *cpu = survey->cpus.items;
	int32_t tid = actor_tid(survey->books, cpu->guest->row);

	if (survey->noise->by_thread || !survey->books->last_period)
		return;
	if (tid == TID_UNKNOWN)
		report_remark(
			survey->report,
			"No thread had CPU %u for a quarter of the time, so all count as noise there. Name your program with --tid, --name or -p.",
			cpu->cpu->id);
	else
		report_remark(
			survey->report,
			"All else on CPU %u counts as noise, even while %s was away. --tid %d shows only what kept it from running.",
			cpu->cpu->id, actor_name(survey->books, cpu->guest->row) ?: "its program",
			tid);
}

void survey_report_tables(const struct survey *survey)
{
	if (!survey->cpus.count)
		return;
	survey->report->headline = say_headline(survey);
	explain_program(survey);
	vector_each (row, &survey->rows) {
		add_source(survey, row->source);
		show_so_far(survey, &noise_table, row->rank);
		report_end_row(survey->report, report_table(survey->report, &noise_table),
			       survey->books->knows);
	}
	vector_each (cpu, &survey->cpus) {
		add_cpu(survey, cpu);
		add_tick(survey, cpu->cpu);
		show_so_far(survey, &noise_tick_table, cpu->rank);
	}
	add_worst(survey);
}
