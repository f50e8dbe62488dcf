// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/noise/survey.h"

#include <fnmatch.h>

#include "base/cleanup.h"

bool is_kernel_thread(const char *name)
{
	static const char *const globs[] = { "kworker/*",  "ksoftirqd/*", "ktimers/*",
					     "irq/*",      "migration/*", "cpuhp/*",
					     "watchdog/*", "irq_work/*",  "rcu[a-z]*/*",
					     "rcu_*",      "napi/*",      "kswapd*",
					     "kcompactd*", "khugepaged",  "idle_inject/*" };

	for (size_t i = 0; name && i < ARRAY_SIZE(globs); i++)
		if (!fnmatch(globs[i], name, 0))
			return true;
	return false;
}

// With no threads selected, the one that had the CPU for much of the time is taken as its program.
static const struct guest *find_main_thread(const struct books *books, const struct noise_cpu *cpu)
{
	const struct guest *chief = &cpu->home;

	for (const struct guest *guest = cpu->guests; guest; guest = guest->hh.next) {
		if (guest->running > chief->running &&
		    guest->running >= (books->to - books->from) / MAIN_SHARE_MIN &&
		    !is_kernel_thread(text_of(books, books->threads.items[guest->row].name)))
			chief = guest;
	}
	return chief;
}

static int compare_keys(const void *left, const void *right)
{
	const struct noise_row *a = left, *b = right;

	return memcmp(&a->source->key, &b->source->key, sizeof(a->source->key));
}

static int compare_rows(const void *left, const void *right)
{
	const struct noise_row *a = left, *b = right;

	return COMPARE(a->rank, b->rank) ?: COMPARE(b->source->ns, a->source->ns) ?:
	       COMPARE(a->source->longest_at, b->source->longest_at) ?: compare_keys(a, b);
}

static int compare_cpus(const void *left, const void *right)
{
	const struct surveyed_cpu *a = left, *b = right;

	return COMPARE(a->rank, b->rank) ?: COMPARE(a->cpu->id, b->cpu->id);
}

static void merge(struct noise_source *kept, const struct noise_source *other)
{
	kept->count += other->count;
	kept->entries += other->entries;
	kept->ns += other->ns;
	kept->timed |= other->timed;
	kept->tid = TID_UNKNOWN;
	kept->rhythm = (struct rhythm){ 0 };
	kept->has_other_wakers |= other->has_other_wakers;
	if (other->origin.link)
		source_add_origin(kept, &other->origin, MAX(other->votes, 1));
	if (other->longest > kept->longest) {
		kept->longest = other->longest;
		kept->longest_at = other->longest_at;
	}
}

static void merge_namesakes(struct survey *survey)
{
	struct noise_row *rows = survey->rows.items;
	size_t count = 0;

	qsort(rows, survey->rows.count, sizeof(*rows), compare_keys);
	vector_each (row, &survey->rows) {
		if (count && !compare_keys(&rows[count - 1], row))
			merge(rows[count - 1].source, row->source);
		else
			rows[count++] = *row;
	}
	survey->rows.count = count;
}

static void take_source(struct survey *survey, struct surveyed_cpu *cpu,
			struct noise_source *source)
{
	if (source->key.row && source->key.row == cpu->guest->row)
		return;

	struct noise_row *row = vector_add(&survey->rows);

	*row = (struct noise_row){ source, cpu->rank };
	row->source->key.row = ROW_NOBODY;
	*(source->key.own ? &cpu->own_ns : &cpu->noise_ns) += source->ns;
	cpu->interruptions += source->entries;
	// A thread's own are measured by how long they kept it waiting.
	if (!survey->noise->by_thread && source->longest > cpu->longest) {
		cpu->longest = source->longest;
		cpu->longest_at = source->longest_at;
	}
}

static bool crowd_may_hide_program(const struct survey *survey, const struct noise_cpu *cpu,
				   const struct guest *chief)
{
	uint64_t most = MIN(cpu->crowd.running, survey->noise->most_crowd_ns);

	return most > chief->running &&
	       most >= (survey->books->to - survey->books->from) / MAIN_SHARE_MIN;
}

static void take_cpu(struct survey *survey, const struct noise_cpu *cpu, bool isolated)
{
	const struct guest *guest = find_main_thread(survey->books, cpu);
	struct stretch longest = guest->fled;

	survey->may_lack_program |= crowd_may_hide_program(survey, cpu, guest);
	if (guest->worst.count && guest->worst.items->ns >= longest.ns)
		longest = (struct stretch){ guest->worst.items->ns, guest->worst.items->from };
	*vector_add(&survey->cpus) = (struct surveyed_cpu){
		.cpu = cpu,
		.guest = guest,
		.isolated = isolated,
		.rank = isolated     ? RANK_ISOLATED
			: guest->row ? RANK_DEDICATED
				     : RANK_SHARED,
		.longest = longest.ns,
		.longest_at = longest.at,
	};
}

void survey_take(struct survey *survey)
{
	const struct noise *noise = survey->noise;
	AUTO_FREE size_t *places = xcalloc(noise->cpus.count + 1, sizeof(*places)); // from 1
	struct cpuset isolated;

	fact_cpus(survey->books->source, FACT_ISOLATED_CPUS, &isolated);
	vector_each (held, &noise->cpus) {
		const struct noise_cpu *cpu = *held;

		if (!cpu || !cpu->selected ||
		    !(noise->by_thread ? cpu->wanted : cpuset_has(&survey->books->cpus, cpu->id)))
			continue;
		take_cpu(survey, cpu, cpuset_has(&isolated, cpu->id));
		places[cpu->id] = survey->cpus.count;
	}
	if (!survey->cpus.count)
		return;
	if (survey->may_lack_program)
		report_warn(
			survey->report,
			"Too many threads moved among the CPUs to follow each on all of them, so a CPU's program may count as noise. Narrow it with --cpu, or name the program with --tid, --name or -p.");
	for (struct noise_source *source = noise->sources; source; source = source->hh.next)
		if (places[source->key.cpu])
			take_source(survey, &survey->cpus.items[places[source->key.cpu] - 1],
				    source);
	qsort(survey->cpus.items, survey->cpus.count, sizeof(*survey->cpus.items), compare_cpus);
	survey->watched_rank =
		noise->request->selection->has_cpus ? RANK_SHARED : survey->cpus.items->rank;
	if (!survey->rows.count)
		return;
	merge_namesakes(survey);
	qsort(survey->rows.items, survey->rows.count, sizeof(*survey->rows.items), compare_rows);
}

void survey_release(struct survey *survey)
{
	free(survey->cpus.items);
	free(survey->rows.items);
}

const char *say_cpu_list(const struct survey *survey, const struct cpuset *cpus)
{
	AUTO_FREE char *list = cpuset_format(cpus);

	return say(survey, "CPU%s %s", plural(cpuset_count(cpus)), list);
}
