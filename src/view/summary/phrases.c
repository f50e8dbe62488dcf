// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/summary/phrases.h"

#include "view/names.h"
#define TIDS_IN_COMMAND 3

static const char *name_of(const struct evidence *evidence, uint32_t row)
{
	return text_of(evidence->books, thread_at(evidence, row)->name);
}

static bool has_namesake(const struct evidence *evidence, uint32_t row)
{
	vector_each (other, &evidence->rows)
		if (*other != row &&
		    thread_at(evidence, *other)->name == thread_at(evidence, row)->name)
			return true;
	return false;
}

const char *say_thread(const struct evidence *evidence, uint32_t row)
{
	const struct thread *thread = thread_at(evidence, row);
	const char *name = name_of(evidence, row);

	if (thread->tid == TID_UNKNOWN)
		return name ? name : "a thread";
	if (!name)
		return say(evidence, "thread %d", thread->tid);
	if (thread->is_target && !has_namesake(evidence, row))
		return name;
	return say(evidence, "%s (tid %d)", name, thread->tid);
}

const char *say_threads(const struct evidence *evidence, const struct cohort *cohort)
{
	const char *name = name_of(evidence, cohort->chief);
	size_t count = cohort->rows.count, namesakes = 0;

	vector_each (row, &cohort->rows)
		namesakes += name && name_of(evidence, *row) == name;
	if (count == 1)
		return say_thread(evidence, cohort->chief);
	if (count == 2 && namesakes < 2) {
		const uint32_t *rows = cohort->rows.items;
		bool older =
			thread_at(evidence, rows[1])->serial < thread_at(evidence, rows[0])->serial;

		return say(evidence, "%s and %s", say_thread(evidence, rows[older]),
			   say_thread(evidence, rows[!older]));
	}
	if (namesakes < 2)
		return say(evidence, "%s and %s other threads", say_thread(evidence, cohort->chief),
			   say_count(count - 1).text);
	if (namesakes == count)
		return say(evidence, "%s %s threads", say_count(count).text, name);
	return say(evidence, "%s %s threads and %s other%s", say_count(namesakes).text, name,
		   say_count(count - namesakes).text, plural(count - namesakes));
}

const char *say_time_of(const struct evidence *evidence, const struct cohort *cohort)
{
	return say(evidence, "%s (%s of %s time)", say_duration(cohort->ns).text,
		   say_share(cohort->ns, cohort->wall).text, one_or_more(cohort, "its", "their"));
}

// The holders that are no waiters, and have the name of the largest such.
static struct cohort gather_rivals(const struct evidence *evidence, const struct cohort *waiters,
				   const struct holders *holders)
{
	struct cohort rivals = { 0 };

	vector_each (holding, &holders->named) {
		uint32_t row = holding->actor;

		if (!actor_is_row(row) || cohort_has(waiters, row))
			continue;

		const struct thread *thread = thread_at(evidence, row);
		const struct thread *first =
			rivals.chief ? thread_at(evidence, rivals.chief) : thread;

		if (thread->name == first->name && thread->is_target == first->is_target)
			cohort_add(&rivals, evidence, row, holding->ns);
	}
	return rivals;
}

const char *say_behind(const struct evidence *evidence, const struct cohort *waiters,
		       const struct holders *holders)
{
	AUTO_COHORT rivals = gather_rivals(evidence, waiters, holders);
	uint64_t whole = holders_threads(holders), mutual = 0;
	uint64_t own = holders->by_class[HELD_BY_TARGET];
	uint64_t foreign = holders->by_class[HELD_BY_OUTSIDER];
	bool of_target = thread_at(evidence, waiters->chief)->is_target;

	vector_each (holding, &holders->named)
		mutual += cohort_has(waiters, holding->actor) ? holding->ns : 0;
	if (reaches(mutual, MOSTLY, whole))
		return say(evidence, "%sbehind each other", say_mostly(mutual, whole));
	if (reaches(rivals.ns, MOSTLY, whole))
		return say(evidence, "%sbehind %s%s", say_mostly(rivals.ns, whole),
			   say_threads(evidence, &rivals),
			   of_target && !thread_at(evidence, rivals.chief)->is_target
				   ? " of another program"
				   : "");
	if (of_target && reaches(own, MOSTLY, whole))
		return say(evidence, "%sbehind threads of the same program",
			   say_mostly(own, whole));
	if (of_target && reaches(foreign, MOSTLY, whole))
		return say(evidence, "%sbehind other programs", say_mostly(foreign, whole));
	if (of_target && own && foreign)
		return say(evidence, "%s of it behind other programs",
			   say_share(foreign, whole).text);
	return "behind other threads";
}

const char *say_syscall(const struct evidence *evidence, int32_t syscall)
{
	AUTO_FREE char *name = syscall_name(evidence->books->source, syscall);

	if (syscall == SYSCALL_NONE)
		return "outside any system call";
	return name ? say(evidence, "in %s", name) : say(evidence, "in system call %d", syscall);
}

const char *say_calls(const struct evidence *evidence, const struct cohort *cohort,
		      unsigned reasons)
{
	struct leader items[32], top = { .key = SYSCALL_UNKNOWN };
	struct leaders calls = { items, .room = ARRAY_SIZE(items) };

	vector_each (row, &cohort->rows) {
		const struct blocks *blocks = &evidence->causes->threads.items[*row];

		for (const struct leader *call = blocks->calls;
		     call < blocks->calls + blocks->call_count; call++)
			if (BIT(call_reason(call->key)) & reasons)
				leaders_add(&calls, call_syscall(call->key), call->ns);
	}
	vector_each (call, &calls)
		if (call->ns > top.ns)
			top = *call;
	if (!(evidence->books->knows & KNOWS_SYSCALLS) || (int32_t)top.key < SYSCALL_NONE ||
	    !reaches(top.ns, MOSTLY, cohort->ns))
		return "";
	return say(evidence, "%s %s", reaches(top.ns, NEARLY_ALL, cohort->ns) ? "" : ", mostly",
		   say_syscall(evidence, (int32_t)top.key));
}

// Another run of a command has other tids.
static const char *say_tids(const struct evidence *evidence, const struct cohort *cohort)
{
	const char *words = "";

	if (!cohort || cohort->rows.count > TIDS_IN_COMMAND || !evidence->request->source_is_file)
		return "";
	vector_each (row, &cohort->rows) {
		int32_t tid = thread_at(evidence, *row)->tid;

		if (tid == TID_UNKNOWN)
			return "";
		words = say(evidence, "%s%s%d", words, *words ? "," : " --tid ", tid);
	}
	return words;
}

const char *say_command(const struct evidence *evidence, const char *view,
			const struct cohort *cohort)
{
	bool everyone = cohort && evidence->request->selection->everyone;

	return view_command(evidence->report, evidence->request, "%s%s%s", view,
			    everyone ? " --everyone" : "", say_tids(evidence, cohort));
}
