// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/cpus/gap.h"

#include "base/compare.h"
#include "view/units.h"

// A cause is worth a finding from this much time, which /proc/stat's rounding cannot explain, and
// from these parts of the wall time and of the busy time.
#define LEAST_NS (30 * NS_PER_MS)
#define LEAST_OF_WALL 100
#define LEAST_OF_BUSY 10

struct procstat procstat_of(const struct cpu_total *total, const struct books *books)
{
	struct procstat procstat = { 0 };

	for (unsigned column = COUNTER_USER; column <= COUNTER_STEAL; column++) {
		uint64_t amount = total->samples[column].amount;

		if (!sample_covers(&total->samples[column], books))
			return (struct procstat){ 0 };
		procstat.sum += amount;
		if (column <= COUNTER_SYSTEM)
			procstat.threads += amount;
		else if (column == COUNTER_IRQ || column == COUNTER_SOFTIRQ)
			procstat.interrupts += amount;
	}
	if (procstat.sum)
		procstat.shown = (unsigned __int128)(procstat.threads + procstat.interrupts) *
				 (books->to - books->from) / procstat.sum;
	return procstat;
}

enum {
	GAP_CPU,
	GAP_TOTAL,
	GAP_IDLE_INTERRUPTS,
	GAP_BETWEEN_TICKS,
	GAP_RESCALING,
	GAP_REMAINDER,
	GAP_COLUMN_COUNT
};

static const struct column gap_columns[GAP_COLUMN_COUNT] = {
	[GAP_CPU] = { "cpu", "CPU", VALUE_ID, "the CPU's number", SHOWN },
	[GAP_TOTAL] = { "gap_ns", "GAP", VALUE_DURATION,
			"hardware_busy, or else busy, less procstat_busy; the other four add up to it",
			SHOWN },
	[GAP_IDLE_INTERRUPTS] = { "idle_interrupts_ns", "IDLE_INTERRUPTS", VALUE_DURATION,
				  "interrupts on the idle CPU that /proc/stat did not count",
				  SHOWN },
	[GAP_BETWEEN_TICKS] = { "between_ticks_ns", "BETWEEN_TICKS", VALUE_DURATION,
				"work that no tick found; negative if ticks found too much",
				SHOWN },
	[GAP_RESCALING] = { "rescaling_ns", "RESCALING", VALUE_DURATION,
			    "the tools divide by the sum of the columns, not by the wall time",
			    SHOWN },
	[GAP_REMAINDER] = { "remainder_ns", "REMAINDER", VALUE_DURATION,
			    "the rest: entering and leaving idle, polling, steal and unknown time",
			    SHOWN },
};

const struct table_type gap_table = {
	.name = "gaps",
	.title = "The busy time that sar and mpstat miss, by cause",
	.noun = "CPUs",
	.columns = gap_columns,
	.column_count = GAP_COLUMN_COUNT,
	.sort = "gap_ns",
	.text_rows = 8,
};

#define PROCSTAT_COLUMN(counter, name, heading)                  \
	[1 + (counter)] = { name "_ns", heading, VALUE_DURATION, \
			    "what its " name " column rose by", SHOWN }

static const struct column procstat_columns[] = {
	{ "cpu", "CPU", VALUE_ID, "the CPU's number", SHOWN },
	PROCSTAT_COLUMN(COUNTER_USER, "user", "USER"),
	PROCSTAT_COLUMN(COUNTER_NICE, "nice", "NICE"),
	PROCSTAT_COLUMN(COUNTER_SYSTEM, "system", "SYSTEM"),
	PROCSTAT_COLUMN(COUNTER_IDLE, "idle", "IDLE"),
	PROCSTAT_COLUMN(COUNTER_IOWAIT, "iowait", "IOWAIT"),
	PROCSTAT_COLUMN(COUNTER_IRQ, "irq", "IRQ"),
	PROCSTAT_COLUMN(COUNTER_SOFTIRQ, "softirq", "SOFTIRQ"),
	PROCSTAT_COLUMN(COUNTER_STEAL, "steal", "STEAL"),
};

const struct table_type procstat_table = {
	.name = "procstat",
	.title = "What /proc/stat counted",
	.noun = "the lines of /proc/stat",
	.columns = procstat_columns,
	.column_count = ARRAY_SIZE(procstat_columns),
};

struct accounting {
	bool interrupts_timed;
	const char *idle;       // NULL if the source does not say how the kernel counts
	const char *timed_list; // the CPUs that time their threads; or NULL
	struct cpuset timed_cpus;
};

static void read_accounting(struct accounting *accounting, const struct source *source)
{
	*accounting = (struct accounting){
		.interrupts_timed = !strcmp(source_text(source, FACT_PROCSTAT_INTERRUPTS) ?: "",
					    PROCSTAT_TIMED),
		.idle = source_text(source, FACT_PROCSTAT_IDLE),
		.timed_list = source_text(source, FACT_PROCSTAT_TIMED_CPUS),
	};
	if (accounting->timed_list && cpuset_parse(&accounting->timed_cpus, accounting->timed_list))
		accounting->idle = NULL;
}

static const char *say_idle_accounting(const struct accounting *accounting)
{
	if (!strcmp(accounting->idle, PROCSTAT_SAMPLED))
		return "samples idle time too";
	if (!strcmp(accounting->idle, PROCSTAT_TIMED_WITH_INTERRUPTS))
		return "times idleness, counting the interrupts in it as idle";
	return accounting->interrupts_timed
		       ? "times idleness"
		       : "times idleness, leaving the interrupts in it in no column";
}

static void find_accounting(struct report *report, const struct accounting *accounting)
{
	report_add_finding(
		report, "accounting", NULL, "For /proc/stat, this kernel samples %s%s, %sand %s.",
		accounting->interrupts_timed ? "threads at each tick"
					     : "threads and interrupts at each tick",
		accounting->timed_list
			? report_keep(report, " (but times threads on nohz_full CPUs: %s)",
				      accounting->timed_list)
			: "",
		accounting->interrupts_timed ? "times interrupts, " : "",
		say_idle_accounting(accounting));
}

// Ticks leave out steal, and find threads in our unknown time. What those may explain is left out.
static int64_t between_ticks(const struct cpu_total *total, uint64_t worked, uint64_t counted)
{
	if (worked > counted)
		return less(worked - counted, total->samples[COUNTER_STEAL].amount);
	return -(int64_t)less(counted - worked, total->ns[SPAN_CPU_UNKNOWN]);
}

static void split_gap(struct cell *row, unsigned cpu, const struct cpu_total *total,
		      const struct books *books, const struct accounting *accounting)
{
	const struct sample *unhalted = &total->samples[COUNTER_UNHALTED];
	struct procstat procstat = procstat_of(total, books);
	uint64_t busy = busy_time(total), counted = procstat.threads + procstat.interrupts;
	int64_t gap = (sample_covers(unhalted, books) ? unhalted->amount : busy) - procstat.shown;
	int64_t rescaling = counted - procstat.shown, on_idle = 0, between;

	if (accounting->interrupts_timed) {
		between = between_ticks(total, total->ns[SPAN_RUNNING], procstat.threads);
	} else {
		on_idle = less(total->idle_interrupts, procstat.interrupts);
		between = between_ticks(total, busy - on_idle, counted);
	}
	if (cpuset_has(&accounting->timed_cpus, cpu))
		between = 0;
	row[GAP_CPU] = cell_number(cpu);
	row[GAP_TOTAL] = cell_number(gap);
	row[GAP_IDLE_INTERRUPTS] = cell_number(on_idle);
	row[GAP_BETWEEN_TICKS] = cell_number(between);
	row[GAP_RESCALING] = cell_number(rescaling);
	row[GAP_REMAINDER] = cell_number((uint64_t)gap - on_idle - between - rescaling);
}

// One CPU, for a finding to be about.
struct suspect {
	const struct cell *gap;
	const struct cpu_total *total;
	const struct books *books;
	uint64_t wall;
};

static uint64_t size_of(int64_t difference)
{
	return difference < 0 ? -(uint64_t)difference : (uint64_t)difference;
}

static uint64_t measure_idle_interrupts(const struct suspect *cpu)
{
	return cpu->gap[GAP_IDLE_INTERRUPTS].number;
}

static uint64_t measure_between_ticks(const struct suspect *cpu)
{
	return size_of(cpu->gap[GAP_BETWEEN_TICKS].number);
}

static uint64_t measure_rescaling(const struct suspect *cpu)
{
	// Another cause, which has its own finding, is usually why the columns do not add up.
	uint64_t size = size_of(cpu->gap[GAP_RESCALING].number);

	return size > measure_idle_interrupts(cpu) + measure_between_ticks(cpu) ? size : 0;
}

static uint64_t measure_unhalted(const struct suspect *cpu)
{
	const struct sample *unhalted = &cpu->total->samples[COUNTER_UNHALTED];

	if (!sample_covers(unhalted, cpu->books))
		return 0;
	return less(unhalted->amount, busy_time(cpu->total) + cpu->total->ns[SPAN_CPU_UNKNOWN]);
}

static uint64_t measure_steal(const struct suspect *cpu)
{
	return cpu->total->samples[COUNTER_STEAL].amount;
}

static const char *say_disagreement(struct report *report, const struct suspect *cpu)
{
	return report_keep(
		report, "CPU %d was %s busy, and sar, mpstat and top show %s",
		(int)cpu->gap[GAP_CPU].number,
		say_fine_share(busy_time(cpu->total), cpu->wall).text,
		say_fine_share(procstat_of(cpu->total, cpu->books).shown, cpu->wall).text);
}

static const char *say_idle_interrupts(struct report *report, const struct suspect *cpu,
				       uint64_t ns)
{
	return report_keep(report,
			   "%s: /proc/stat missed %s of interrupts that came while it was idle.",
			   say_disagreement(report, cpu), say_duration(ns).text);
}

static const char *say_between_ticks(struct report *report, const struct suspect *cpu, uint64_t ns)
{
	return report_keep(
		report,
		cpu->gap[GAP_BETWEEN_TICKS].number > 0
			? "%s: /proc/stat missed %s of work between ticks."
			: "%s: /proc/stat counted %s too much, for work that met a tick and did not last to the next.",
		say_disagreement(report, cpu), say_duration(ns).text);
}

static const char *say_rescaling(struct report *report, const struct suspect *cpu,
				 UNUSED uint64_t ns)
{
	return report_keep(report,
			   "%s: they divide by the sum of /proc/stat's columns, which is %s in %s.",
			   say_disagreement(report, cpu),
			   say_duration(procstat_of(cpu->total, cpu->books).sum).text,
			   say_duration(cpu->wall).text);
}

static const char *say_unhalted(struct report *report, const struct suspect *cpu, uint64_t ns)
{
	return report_keep(
		report,
		"CPU %d was %s busy, and the hardware shows %s: a remainder of %s, in which it had no work but was not halted. Entering and leaving idle and polling take such time.",
		(int)cpu->gap[GAP_CPU].number,
		say_fine_share(busy_time(cpu->total), cpu->wall).text,
		say_fine_share(cpu->total->samples[COUNTER_UNHALTED].amount, cpu->wall).text,
		say_duration(ns).text);
}

static const char *say_steal(struct report *report, const struct suspect *cpu, uint64_t ns)
{
	return report_keep(
		report,
		"The hypervisor took %s (%s) from CPU %d. No event marks that, so it counts as whatever the CPU was doing.",
		say_duration(ns).text, say_fine_share(ns, cpu->wall).text,
		(int)cpu->gap[GAP_CPU].number);
}

// The ids are public.
static const struct cause {
	const char *id;
	uint64_t (*measure)(const struct suspect *cpu);
	const char *(*say)(struct report *report, const struct suspect *cpu, uint64_t ns);
} causes[] = {
	{ "idle_interrupts", measure_idle_interrupts, say_idle_interrupts },
	{ "between_ticks", measure_between_ticks, say_between_ticks },
	{ "rescaling", measure_rescaling, say_rescaling },
	{ "unhalted", measure_unhalted, say_unhalted },
	{ "steal", measure_steal, say_steal },
};

// It names the CPU that has the most. False if none has enough.
static bool find_cause(struct report *report, const struct cause *cause, const struct table *gaps,
		       const struct totals *totals, const struct books *books)
{
	struct suspect worst = { 0 };
	uint64_t most = 0;
	size_t others = 0;

	for (size_t i = 0; i < table_row_count(gaps); i++) {
		const struct cell *gap = table_row(gaps, i);
		struct suspect cpu = { gap, &totals->cpus.items[gap[GAP_CPU].number], books,
				       books->to - books->from };
		uint64_t ns = cause->measure(&cpu);

		if (ns < LEAST_NS || ns < cpu.wall / LEAST_OF_WALL ||
		    ns < busy_time(cpu.total) / LEAST_OF_BUSY)
			continue;
		others += most > 0;
		if (ns > most) {
			most = ns;
			worst = cpu;
		}
	}
	if (most)
		report_add_finding(
			report, cause->id, NULL, "%s%s", cause->say(report, &worst, most),
			others ? report_keep(report, " The same goes for %zu other CPU%s.", others,
					     plural(others))
			       : "");
	return most;
}

void report_gaps(struct report *report, const struct totals *totals, const struct books *books)
{
	struct table *gaps = report_table(report, &gap_table);
	struct table *lines = report_table(report, &procstat_table);
	struct accounting accounting;

	read_accounting(&accounting, books->source);
	for (unsigned cpu = 0; cpu < books->cpu_limit; cpu++) {
		const struct cpu_total *total = &totals->cpus.items[cpu];

		if (!totals_shows_cpu(totals, books, cpu) || !procstat_of(total, books).sum)
			continue;

		struct cell *line = table_add_row(lines);

		line[0] = cell_number(cpu);
		for (unsigned column = COUNTER_USER; column <= COUNTER_STEAL; column++)
			line[1 + column] = cell_number(total->samples[column].amount);
		// Of a CPU that we hardly saw, we have no figure of our own.
		if (accounting.idle && total->ns[SPAN_CPU_UNKNOWN] <= (books->to - books->from) / 2)
			split_gap(table_add_row(gaps), cpu, total, books, &accounting);
	}
	lines->hidden = gaps->hidden = true;
	for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
		gaps->hidden &= !find_cause(report, &causes[i], gaps, totals, books);
	if (table_row_count(gaps))
		find_accounting(report, &accounting);
}
