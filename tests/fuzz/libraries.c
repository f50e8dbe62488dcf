// SPDX-License-Identifier: GPL-2.0-or-later
// Keeps the fuzzer going when an outside library crashes. alltime itself has a child process for
// that.
#include <event-parse.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

#include "base/heap_limit.h"
#include "fuzz/fuzz.h"
#include "source/isolate.h"

#define CHILD_HEAP (UINT64_C(128) << 20)

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the names are the linker's and the sanitizers'
__typeof__(run_isolated) __real_run_isolated, __wrap_run_isolated;
__typeof__(tep_parse_event) __real_tep_parse_event, __wrap_tep_parse_event;
__typeof__(tep_parse_header_page) __real_tep_parse_header_page, __wrap_tep_parse_header_page;
__typeof__(limit_heap_growth) __real_limit_heap_growth, __wrap_limit_heap_growth;
void __sanitizer_set_death_callback(void (*callback)(void));
void __sanitizer_set_report_fd(void *fd);
extern uint8_t __start___sancov_cntrs[], __stop___sancov_cntrs[];

// libtraceevent's parser keeps nothing from one call to the next, so it can be left at any point.
static sigjmp_buf escape;

static void leave_library(UNUSED int signal)
{
	siglongjmp(escape, 1);
}

#define CALL_OR_FAIL(call)                                                  \
	({                                                                  \
		struct sigaction before;                                    \
		volatile int result = -1;                                   \
		sigaction(SIGSEGV,                                          \
			  &(struct sigaction){ .sa_handler = leave_library, \
					       .sa_flags = SA_NODEFER },    \
			  &before);                                         \
		if (!sigsetjmp(escape, 0))                                  \
			result = (call);                                    \
		sigaction(SIGSEGV, &before, NULL);                          \
		result;                                                     \
	})

enum tep_errno __wrap_tep_parse_event(struct tep_handle *tep, const char *text, unsigned long size,
				      const char *system)
{
	return CALL_OR_FAIL(__real_tep_parse_event(tep, text, size, system));
}

int __wrap_tep_parse_header_page(struct tep_handle *tep, char *text, unsigned long size,
				 int long_size)
{
	return CALL_OR_FAIL(__real_tep_parse_header_page(tep, text, size, long_size));
}

/*
 * libbabeltrace2 aborts on many inputs, so it keeps its child process. That hands back which of our
 * code it reached, and whether a sanitizer ended it.
 */
static struct from_child {
	bool has_fault;
	uint8_t counters[];
} * from_child;

struct wrapped_job {
	isolated_job *job;
	void *context;
	int report_fd;
};

static size_t counter_count(void)
{
	return (uintptr_t)__stop___sancov_cntrs - (uintptr_t)__start___sancov_cntrs;
}

// Some metadata makes libbabeltrace2 take all the memory that it may. With less, that is soon over.
void __wrap_limit_heap_growth(uint64_t bytes)
{
	__real_limit_heap_growth(MIN(bytes, CHILD_HEAP));
}

// The sanitizer ends the child too when it meets that limit, as the library would have done.
static void note_fault(void)
{
	from_child->has_fault = mmap(NULL, CHILD_HEAP / 8, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

static int run_job(void *context, struct source *source, struct error *error)
{
	const struct wrapped_job *wrapped = context;

	signal(SIGABRT, SIG_DFL);
	signal(SIGSEGV, SIG_DFL);
	signal(SIGBUS, SIG_DFL);
	signal(SIGFPE, SIG_DFL);
	__sanitizer_set_death_callback(note_fault);
	__sanitizer_set_report_fd((void *)(intptr_t)wrapped->report_fd); // NOLINT(*-int-to-ptr)

	int result = wrapped->job(wrapped->context, source, error);

	memcpy(from_child->counters, __start___sancov_cntrs, counter_count());
	return result;
}

// Instrumented, the loop would take longer than the child did.
__attribute__((no_sanitize("address", "undefined"))) static void add_counters(size_t count)
{
	for (size_t i = 0; i < count; i++)
		__start___sancov_cntrs[i] = MAX(__start___sancov_cntrs[i], from_child->counters[i]);
}

int __wrap_run_isolated(const char *library, const char *file_name, isolated_job *job,
			void *context, struct source *source, struct error *error)
{
	AUTO_CLOSE int report_fd = dup(STDERR_FILENO);
	struct wrapped_job wrapped = { job, context, report_fd };

	if (!from_child)
		from_child = mmap(NULL, sizeof(*from_child) + counter_count(),
				  PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (from_child == MAP_FAILED)
		out_of_memory();
	memset(from_child->counters, 0, counter_count());

	int result = __real_run_isolated(library, file_name, run_job, &wrapped, source, error);

	if (from_child->has_fault)
		found_fault("a sanitizer ended the child that runs %s", library);
	add_counters(counter_count());
	return result;
}
// NOLINTEND(*-reserved-identifier,cert-dcl*)
