// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/metrics/series.h"

#include "base/cleanup.h"
#include "base/hash.h"
#include "view/names.h"

struct series {
	UT_hash_handle hh;
	bool in_use;      // in this period
	uint64_t used_at; // the end of the last period in which it was
	struct cgroup_metrics metrics;
};

// A living thread, on behalf of its cgroup.
struct applicant {
	uint64_t born;
	uint32_t path;
};

static size_t length_to_depth(const char *path, unsigned depth)
{
	const char *end = path;

	if (!depth)
		return strlen(path);
	while (depth-- && *end)
		end = strchrnul(end + 1, '/');
	return end - path;
}

static bool has_room(const struct series_set *set)
{
	return HASH_COUNT(set->by_path) < set->options.cgroup_limit;
}

// NULL if it has none and can get none.
static struct series *find_or_add(struct series_set *set, const char *path)
{
	size_t length = length_to_depth(path, set->options.cgroup_depth);
	struct series *series;

	HASH_FIND(hh, set->by_path, path, length, series);
	if (!series && has_room(set) && length <= CGROUP_PATH_LIMIT) {
		series = xcalloc(1, sizeof(*series));
		series->metrics.path = xasprintf("%.*s", (int)length, path);
		HASH_ADD_KEYPTR(hh, set->by_path, series->metrics.path, length, series);
	}
	return series;
}

struct cgroup_metrics *series_look_up(struct series_set *set, const struct books *books,
				      uint32_t path)
{
	const char *text = text_of(books, path);
	struct series *series = text ? find_or_add(set, text) : NULL;

	vector_grow(&set->by_string, path + (size_t)1);
	if (!text) {
		set->has_unknown = true;
		return set->by_string.items[path] = &set->unknown;
	}
	if (!series) {
		set->refusals = MAX(set->refusals,
				    intern_bytes(&set->refused, text,
						 length_to_depth(text, set->options.cgroup_depth)));
		return set->by_string.items[path] = &set->other;
	}
	series->in_use = true;
	return set->by_string.items[path] = &series->metrics;
}

static void clear_gauges(struct cgroup_metrics *metrics)
{
	metrics->threads = 0;
	memset(metrics->stuck_ns, 0, sizeof(metrics->stuck_ns));
}

void series_clear_gauges(struct series_set *set)
{
	clear_gauges(&set->other);
	clear_gauges(&set->unknown);
	for (struct series *series = set->by_path; series; series = series->hh.next)
		clear_gauges(&series->metrics);
}

static void remove_series(struct series_set *set, struct series *series)
{
	HASH_DEL(set->by_path, series); // NOLINT(clang-analyzer-*): it misreads uthash
	free(series->metrics.path);
	free(series);
}

static int compare_ages(const void *left, const void *right)
{
	const struct applicant *a = left, *b = right;

	if (a->born != b->born)
		return a->born < b->born ? -1 : 1;
	return (a->path > b->path) - (a->path < b->path);
}

// Otherwise a stream of short-lived cgroups could take every free place from a lasting one.
static void admit_oldest(struct series_set *set, const struct books *books)
{
	AUTO_FREE struct applicant *applicants = xcalloc(books->threads.count, sizeof(*applicants));
	size_t count = 0;

	for (uint32_t row = ROW_FIRST; row < books->threads.count; row++) {
		const struct thread *thread = &books->threads.items[row];

		if (series_counts_as_living(set, books, row) &&
		    thread->cgroup < set->by_string.count &&
		    set->by_string.items[thread->cgroup] == &set->other)
			applicants[count++] = (struct applicant){ thread->born, thread->cgroup };
	}
	qsort(applicants, count, sizeof(*applicants), compare_ages);
	for (size_t i = 0; i < count && has_room(set); i++) {
		struct series *series = find_or_add(set, text_of(books, applicants[i].path));

		if (series)
			series->used_at = books->to;
	}
}

void series_end_period(struct series_set *set, const struct books *books)
{
	struct series *series, *next;

	HASH_ITER (hh, set->by_path, series, next) {
		if (series->in_use)
			series->used_at = books->to;
		series->in_use = false;
		if (books->to - series->used_at >= CGROUP_RETENTION)
			remove_series(set, series);
	}
	if (set->refusals && has_room(set))
		admit_oldest(set, books);
	set->left_out = set->refusals;
	set->refusals = 0;
	set->by_string.count = 0;
	intern_release(&set->refused);
	set->refused = (struct intern){ 0 };
}

void series_copy(const struct series_set *set, struct snapshot *snapshot)
{
	struct cgroup_metrics *copy;

	for (const struct series *series = set->by_path; series; series = series->hh.next) {
		*(copy = vector_add(&snapshot->cgroups)) = series->metrics;
		copy->path = xstrdup(copy->path);
	}
	// Even while it is 0, or rate() would miss its first rise.
	if (snapshot->knows & KNOWS_CGROUPS) {
		*(copy = vector_add(&snapshot->cgroups)) = set->other;
		copy->kind = CGROUP_OTHER;
	}
	if (set->has_unknown) {
		*(copy = vector_add(&snapshot->cgroups)) = set->unknown;
		copy->kind = CGROUP_UNKNOWN;
	}
	snapshot->cgroups_left_out = set->left_out;
}

void series_release(struct series_set *set)
{
	while (set->by_path)
		remove_series(set, set->by_path);
	free(set->by_string.items);
	intern_release(&set->refused);
}
