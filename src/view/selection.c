// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/selection.h"

#include <fnmatch.h>

#include "base/cleanup.h"
#include "view/names.h"

enum {
	NOT_TRIED,
	MATCHES,
	DIFFERS
};

static bool has_tid(const struct selection *selection, int32_t tid)
{
	vector_each (wanted, &selection->tids)
		if (*wanted == tid)
			return true;
	return false;
}

static bool has_name(const struct selection *selection, const char *name)
{
	// Equality too, so that a name with brackets can be pasted from a report.
	vector_each (glob, &selection->names)
		if (!strcmp(*glob, name) || !fnmatch(*glob, name, 0))
			return true;
	return false;
}

static bool name_is_wanted(struct selection *selection, const struct books *books, uint32_t id)
{
	vector_grow(&selection->name_verdicts, id + 1);

	uint8_t *verdict = &selection->name_verdicts.items[id];

	if (*verdict == NOT_TRIED) {
		const char *name = text_of(books, id);

		*verdict = name && has_name(selection, name) ? MATCHES : DIFFERS;
		selection->name_matched |= *verdict == MATCHES;
	}
	return *verdict == MATCHES;
}

bool selection_matches(struct selection *selection, const struct books *books,
		       const struct thread *thread)
{
	if (selection->names.count && !name_is_wanted(selection, books, thread->name))
		return false;
	if (selection->tids.count && !has_tid(selection, thread->tid))
		return false;
	selection->target_matched |= thread->is_target;
	return true;
}

void selection_warn_of_cpus(const struct selection *selection, const struct books *books,
			    struct report *report)
{
	struct cpuset absent;

	for (size_t i = 0; i < ARRAY_SIZE(absent.words); i++)
		absent.words[i] = selection->cpus.words[i] & ~books->cpus.words[i];
	if (!cpuset_count(&absent))
		return;

	AUTO_FREE char *asked = cpuset_format(&absent), *present = cpuset_format(&books->cpus);

	report_warn(report, "--cpu: there is no CPU %s here, only %s.", asked, present);
}

static bool books_have_tid(const struct books *books, int32_t tid)
{
	for (uint32_t row = ROW_FIRST; row < books->threads.count; row++)
		if (books->threads.items[row].tid == tid &&
		    !books->threads.items[row].outside_window)
			return true;
	return false;
}

void selection_forget(struct selection *selection, const struct books *books, uint32_t row)
{
	const struct thread *thread = &books->threads.items[row];

	if (thread->outside_window)
		return;
	selection->retired.had_target |= thread->is_target;
	selection->retired.had_match |= selection_matches(selection, books, thread);
	// Its name may be freed now.
	if (thread->name < selection->name_verdicts.count)
		selection->name_verdicts.items[thread->name] = NOT_TRIED;
	vector_grow(&selection->retired.had_tid, selection->tids.count);
	for (size_t i = 0; i < selection->tids.count; i++)
		selection->retired.had_tid.items[i] |= selection->tids.items[i] == thread->tid;
}

static void warn_of_threads(struct selection *selection, const struct books *books,
			    struct report *report)
{
	size_t earlier_warnings = report->warnings.count;
	bool has_target = selection->retired.had_target, has_match = selection->retired.had_match;

	for (uint32_t row = ROW_FIRST; row < books->threads.count; row++) {
		const struct thread *thread = &books->threads.items[row];

		if (thread->outside_window)
			continue;
		has_target |= thread->is_target;
		has_match |= selection_matches(selection, books, thread);
	}
	vector_grow(&selection->retired.had_tid, selection->tids.count);
	vector_each (tid, &selection->tids)
		if (!selection->retired.had_tid.items[tid - selection->tids.items] &&
		    !books_have_tid(books, *tid))
			report_warn(report, "--tid: no thread here has the id %d.", *tid);
	if (selection->names.count && !selection->name_matched)
		report_warn(report, "--name: no thread's whole name matches '%s'%s.",
			    selection->names.items[0],
			    selection->names.count > 1 ? " or the others" : "");
	if (books->has_target && !has_target)
		report_warn(report, "No thread here belongs to the target.");
	if (report->warnings.count > earlier_warnings || !selection_names_threads(selection))
		return;

	if (!has_match && selection->tids.count)
		report_warn(report, "No thread matches both --tid and --name.");
	else if (books->has_target && !selection->everyone && !selection->target_matched)
		report_warn(report,
			    "The threads that match are outside the target: add --everyone.");
}

void selection_warn(struct selection *selection, const struct books *books, struct report *report)
{
	selection_warn_of_cpus(selection, books, report);
	warn_of_threads(selection, books, report);
	if (selection->everyone && books->knows & KNOWS_ONLY_TARGET)
		report_warn(report, "--everyone: the source holds only its target's threads.");
	if (selection->by == BY_CGROUP && !(books->knows & KNOWS_CGROUPS))
		report_warn(
			report,
			"--by cgroup: the source has no cgroups, so all threads share one row.");
}

void selection_release(struct selection *selection)
{
	free(selection->tids.items);
	free(selection->names.items);
	free(selection->name_verdicts.items);
	free(selection->retired.had_tid.items);
}
