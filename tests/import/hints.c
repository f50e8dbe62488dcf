// SPDX-License-Identifier: GPL-2.0-or-later
// What tables and side records say about a thread.
#include "base/cleanup.h"
#include "harness.h"
#include "source/import/import.h"

#define PARENT 10
#define CHILD 15

DEFINE_CLEANUP(struct importer *, import_destroy)

static int keep_first_pid(void *context, const struct event *events, size_t count)
{
	int32_t *pid = context;

	for (size_t i = 0; i < count && *pid == TID_UNKNOWN; i++)
		if (events[i].type == EVENT_PROCESS && events[i].process.tid == CHILD)
			*pid = events[i].process.pid;
	return 0;
}

static void add(struct importer *importer, uint64_t time, const char *name, int32_t tid,
		int32_t other_tid)
{
	struct record record = { tracepoint_find(name, strlen(name)), time, .current = PARENT,
				 .current_pid = PARENT };

	record_set_number(&record, FIELD_TID, tid);
	record_set_number(&record, FIELD_OTHER_TID, other_tid);
	record_set_number(&record, FIELD_STATE, 0);
	ck_assert(import_record(importer, &record));
}

// The child is a process, and its tid's next life either one too, or a thread of the parent.
START_TEST(a_pid_is_never_that_of_a_later_life)
{
	int32_t pid = TID_UNKNOWN;
	CLEANUP(source_release)
	struct source source = { .consume = keep_first_pid, .context = &pid };
	struct error error;
	CLEANUP(import_destroy_cleanup)
	struct importer *importer = import_create(&source, "trace", NULL, &error);

	import_thread_hint(importer, CHILD, CHILD, (struct text){ "", 0 });
	add(importer, 1, "sched_process_fork", CHILD, PARENT);
	import_thread_hint(importer, CHILD, _i ? PARENT : CHILD, (struct text){ "", 0 });
	add(importer, 2, "sched_process_fork", CHILD, PARENT);
	add(importer, 3, "sched_switch", PARENT, CHILD);
	ck_assert_int_eq(import_finish(importer, &error), 0);
	source_flush(&source);
	ck_assert_int_eq(pid, _i ? TID_UNKNOWN : CHILD);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("hints");
	TCase *cases = tcase_create("hints");

	tcase_add_loop_test(cases, a_pid_is_never_that_of_a_later_life, 0, 2);
	suite_add_tcase(suite, cases);
	return suite;
}
