// SPDX-License-Identifier: GPL-2.0-or-later
// Findings about threads that could have run, and had no CPU.
#include "view/groups.h"
#include "view/names.h"
#include "view/summary/phrases.h"
#include "view/summary/rules.h"

#define SATURATED 90 // percent busy
#define LONG_WAIT NS_PER_MS
#define LONG_REALTIME_WAIT (100 * NS_PER_US)
#define OUTLIER_FACTOR 10
#define OUTLIER_SAMPLE 10 // waits

#define AUTO_TALLY CLEANUP(wait_tally_release) struct wait_tally

// A daemon that waits as long as it runs, but hardly runs, is not held up.
static uint64_t if_held_up(const struct evidence *evidence, uint32_t row, uint64_t ns)
{
	uint64_t runnable =
		thread_time(evidence, row, SPANS_ON_CPU | SPANS_OF_WAITS | BIT(SPAN_THROTTLED));

	return reaches(ns, NOTABLE, runnable) && reaches(ns, 1, thread_wall(evidence, row)) ? ns
											    : 0;
}

static uint64_t held_by(const struct evidence *evidence, uint32_t row, enum holder_class class)
{
	const struct waiter *waiter = waits_of(evidence->waits, row);

	return waiter ? waiter->blame.by_class[class] : 0;
}

static uint64_t measure_realtime(const struct evidence *evidence, uint32_t row)
{
	return if_held_up(evidence, row, held_by(evidence, row, HELD_BY_REALTIME));
}

static uint64_t measure_own_idle(const struct evidence *evidence, uint32_t row)
{
	return if_held_up(evidence, row, held_by(evidence, row, HELD_BY_IDLE));
}

static uint64_t measure_idle_elsewhere(const struct evidence *evidence, uint32_t row)
{
	const struct waiter *waiter = waits_of(evidence->waits, row);

	return waiter ? if_held_up(evidence, row, waiter->idle_elsewhere) : 0;
}

// The time behind ordinary threads, while no CPU that it may use is known to have been idle.
static uint64_t measure_queued(const struct evidence *evidence, uint32_t row)
{
	const struct waiter *waiter = waits_of(evidence->waits, row);
	uint64_t ns =
		held_by(evidence, row, HELD_BY_TARGET) + held_by(evidence, row, HELD_BY_OUTSIDER);

	return waiter ? if_held_up(evidence, row, ns - MIN(ns, waiter->idle_elsewhere)) : 0;
}

// The idlest CPU that `affinity`, which may be STRING_NONE, leaves out; or CPU_UNKNOWN.
static unsigned idlest_cpu_outside(const struct evidence *evidence, uint32_t affinity)
{
	const struct books *books = evidence->books;
	const char *list = text_of(books, affinity);
	unsigned idlest = CPU_UNKNOWN;
	uint64_t most = 0;
	struct cpuset allowed;

	if (cpuset_parse(&allowed, list ? list : ""))
		return CPU_UNKNOWN;
	for (unsigned cpu = 0; cpu < books->cpu_limit; cpu++) {
		uint64_t idle = evidence->totals->cpus.items[cpu].ns[SPAN_IDLE];

		if ((idlest == CPU_UNKNOWN || idle > most) && cpuset_has(&books->cpus, cpu) &&
		    !cpuset_has(&allowed, cpu)) {
			idlest = cpu;
			most = idle;
		}
	}
	return idlest;
}

static bool excludes_spare_cpu(const struct evidence *evidence, uint32_t affinity)
{
	const char *list = text_of(evidence->books, affinity);
	struct cpuset allowed;

	if (!list || cpuset_parse(&allowed, list))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(allowed.words); i++)
		if (evidence->spare_cpus.words[i] & ~allowed.words[i])
			return true;
	return false;
}

static const char *say_idle_cpu(const struct evidence *evidence, unsigned cpu)
{
	return say(
		evidence, "CPU %u was %s idle", cpu,
		say_share(cpu_time(evidence, cpu, BIT(SPAN_IDLE)), period_length(evidence)).text);
}

static uint64_t measure_pinned(const struct evidence *evidence, uint32_t row)
{
	uint32_t affinity = thread_at(evidence, row)->affinity;
	uint64_t ns = measure_queued(evidence, row);

	return ns && excludes_spare_cpu(evidence, affinity) ? ns : 0;
}

static uint64_t measure_crowded(const struct evidence *evidence, uint32_t row)
{
	if (!thread_at(evidence, row)->affinity || measure_pinned(evidence, row))
		return 0;
	return measure_queued(evidence, row);
}

static uint64_t measure_without_affinity(const struct evidence *evidence, uint32_t row)
{
	return thread_at(evidence, row)->affinity ? 0 : measure_queued(evidence, row);
}

static const char *say_queue(const struct evidence *evidence, const struct cohort *cohort)
{
	AUTO_TALLY tally = { 0 };

	wait_tally_take(&tally, evidence->waits, cohort->rows.items, cohort->rows.count);
	return say(evidence, "%s waited %s, %s", say_threads(evidence, cohort),
		   say_time_of(evidence, cohort), say_behind(evidence, cohort, &tally.holders));
}

static struct finding waiting_finding(const struct evidence *evidence, const struct cohort *cohort,
				      const char *text)
{
	return (struct finding){ text, say_command(evidence, "latency", cohort), cohort->ns };
}

static const char *say_pinning(const struct evidence *evidence, const struct cohort *cohort)
{
	uint32_t affinity = thread_at(evidence, cohort->chief)->affinity;
	const char *list = text_of(evidence->books, affinity);
	const char *who = one_or_more(cohort, "It is", "They are");

	vector_each (row, &cohort->rows)
		if (thread_at(evidence, *row)->affinity != affinity)
			who = NULL;
	return say(evidence, "%s pinned to CPU%s %s",
		   who ? who : say(evidence, "%s is", say_thread(evidence, cohort->chief)),
		   strpbrk(list, ",-") ? "s" : "", list);
}

struct finding find_pinned(const struct evidence *evidence)
{
	AUTO_COHORT cohort = cohort_gather(evidence, measure_pinned);

	if (!cohort_matters(&cohort, evidence, NOTABLE))
		return (struct finding){ 0 };

	unsigned spare = idlest_cpu_outside(evidence, thread_at(evidence, cohort.chief)->affinity);

	return waiting_finding(evidence, &cohort,
			       say(evidence, "%s. %s, and %s.", say_queue(evidence, &cohort),
				   say_pinning(evidence, &cohort), say_idle_cpu(evidence, spare)));
}

struct finding find_cpus_busy(const struct evidence *evidence)
{
	AUTO_COHORT cohort = cohort_gather(evidence, measure_crowded);

	if (!cohort_matters(&cohort, evidence, NOTABLE))
		return (struct finding){ 0 };

	const char *text = say(evidence, "%s, while every CPU that %s may use was busy.",
			       say_queue(evidence, &cohort), one_or_more(&cohort, "it", "they"));

	if (idlest_cpu_outside(evidence, thread_at(evidence, cohort.chief)->affinity) !=
	    CPU_UNKNOWN)
		text = say(evidence, "%s %s.", text, say_pinning(evidence, &cohort));
	return waiting_finding(evidence, &cohort, text);
}

// Without affinities we have only each CPU's totals, which say little about the time of the waits.
static const char *say_other_cpus(const struct evidence *evidence, const struct cohort *cohort)
{
	unsigned idlest = idlest_cpu_outside(evidence, STRING_NONE);
	uint64_t busy = totals_sum(evidence->cpu_ns, SPANS_ON_CPU);
	uint64_t wall = totals_sum(evidence->cpu_ns, SPANS_OF_CPUS);

	// Then it must have been idle through most of the chief's waiting.
	if (idlest != CPU_UNKNOWN &&
	    cpu_time(evidence, idlest, SPANS_OF_CPUS & ~BIT(SPAN_IDLE)) < cohort->chief_ns / 2)
		return say(evidence, " %s; the source does not say who may use it.",
			   say_idle_cpu(evidence, idlest));
	if (reaches(busy, SATURATED, wall))
		return say(evidence, " The CPU%s %s busy.",
			   evidence->cpus.count == 1 ? " was" : "s were",
			   say_share(busy, wall).text);
	return "";
}

struct finding find_contention(const struct evidence *evidence)
{
	AUTO_COHORT cohort = cohort_gather(evidence, measure_without_affinity);

	if (!cohort_matters(&cohort, evidence, NOTABLE))
		return (struct finding){ 0 };
	return waiting_finding(evidence, &cohort,
			       say(evidence, "%s.%s", say_queue(evidence, &cohort),
				   say_other_cpus(evidence, &cohort)));
}

static uint64_t measure_waiting(const struct evidence *evidence, uint32_t row)
{
	return if_held_up(evidence, row, thread_time(evidence, row, SPANS_OF_WAITS));
}

// For a source that sees only the target: any other holder, or an idle CPU, is beyond it.
struct finding find_waiting(const struct evidence *evidence)
{
	AUTO_COHORT cohort = cohort_gather(evidence, measure_waiting);
	AUTO_TALLY tally = { 0 };

	if (!cohort_matters(&cohort, evidence, NOTABLE))
		return (struct finding){ 0 };
	wait_tally_take(&tally, evidence->waits, cohort.rows.items, cohort.rows.count);

	uint64_t own = holders_threads(&tally.holders);
	const char *text = say(evidence, "%s waited %s for a CPU", say_threads(evidence, &cohort),
			       say_time_of(evidence, &cohort));
	uint32_t affinity = thread_at(evidence, cohort.chief)->affinity;

	if (reaches(own, NEARLY_ALL, cohort.ns))
		text = say(evidence, "%s, %s.", text,
			   say_behind(evidence, &cohort, &tally.holders));
	else if (reaches(own, NOTABLE, cohort.ns))
		text = say(evidence, "%s, at least %s of it behind threads of the same program.",
			   text, say_share(own, cohort.ns).text);
	else
		text = say(evidence, "%s; the source does not show behind whom.", text);
	if (affinity && idlest_cpu_outside(evidence, affinity) != CPU_UNKNOWN)
		text = say(evidence, "%s %s.", text, say_pinning(evidence, &cohort));
	return waiting_finding(evidence, &cohort, text);
}

struct finding find_behind_realtime(const struct evidence *evidence)
{
	AUTO_COHORT cohort = cohort_gather(evidence, measure_realtime);
	AUTO_TALLY tally = { 0 };
	const char *holder = "real-time threads";

	if (!cohort_matters(&cohort, evidence, NOTABLE))
		return (struct finding){ 0 };
	wait_tally_take(&tally, evidence->waits, cohort.rows.items, cohort.rows.count);
	vector_each (holding, &tally.holders.named) {
		if (holder_class(evidence->books, holding->actor) != HELD_BY_REALTIME ||
		    !reaches(holding->ns, MOSTLY, cohort.ns))
			continue;
		holder = say(evidence,
			     reaches(holding->ns, NEARLY_ALL, cohort.ns)
				     ? "the real-time thread %s"
				     : "real-time threads, mostly %s",
			     say_thread(evidence, holding->actor));
		break;
	}
	return waiting_finding(evidence, &cohort,
			       say(evidence, "%s waited %s behind %s.",
				   say_threads(evidence, &cohort), say_time_of(evidence, &cohort),
				   holder));
}

struct finding find_idle_elsewhere(const struct evidence *evidence)
{
	AUTO_COHORT cohort = cohort_gather(evidence, measure_idle_elsewhere);

	if (!cohort_matters(&cohort, evidence, NOTABLE))
		return (struct finding){ 0 };
	return waiting_finding(
		evidence, &cohort,
		say(evidence,
		    "%s waited %s for a busy CPU, while another that %s may use stood idle.",
		    say_threads(evidence, &cohort), say_time_of(evidence, &cohort),
		    one_or_more(&cohort, "it", "they")));
}

static const char *say_idle_cause(const struct evidence *evidence, const struct cohort *cohort,
				  const struct wait_tally *tally)
{
	bool may_be_quota = !(evidence->books->knows & KNOWS_THROTTLING);
	// Waits after wake-ups are too few to account for it.
	bool preempted = reaches(tally->preempt_ns, 50, cohort->ns) &&
			 tally->holders.total - tally->preempt_ns < cohort->ns / 2;

	if (preempted)
		return say(evidence, "mostly after being preempted.%s",
			   may_be_quota ? " A cgroup's CPU quota looks like this." : "");
	return say(evidence, "%s a wait on average. Waking an idle CPU takes time%s.",
		   say_duration(cohort->ns / MAX(tally->lengths.count, 1)).text,
		   may_be_quota ? "; a CPU quota looks the same" : "");
}

struct finding find_own_cpu_idle(const struct evidence *evidence)
{
	AUTO_COHORT cohort = cohort_gather(evidence, measure_own_idle);
	AUTO_TALLY tally = { 0 };

	if (!cohort_matters(&cohort, evidence, NOTABLE))
		return (struct finding){ 0 };
	wait_tally_take(&tally, evidence->waits, cohort.rows.items, cohort.rows.count);
	return waiting_finding(evidence, &cohort,
			       say(evidence, "%s waited %s for a CPU that was idle, %s",
				   say_threads(evidence, &cohort), say_time_of(evidence, &cohort),
				   say_idle_cause(evidence, &cohort, &tally)));
}

static const char *say_holder(const struct evidence *evidence, const struct wait *wait)
{
	struct holders holders = { 0 };

	vector_each (worst, &evidence->waits->worst)
		if ((*worst)->wait.row == wait->row && (*worst)->wait.from == wait->from)
			holders_add(&holders, &(*worst)->blame);
	holders_rank(&holders);

	struct holding chief = holders_chief(&holders);
	const char *mostly = say_mostly(chief.ns, holders.total);
	const char *name = actor_name(evidence->books, chief.actor);

	free(holders.named.items);
	if (!reaches(chief.ns, MOSTLY, holders.total))
		return "";
	if (chief.actor == ROW_IDLE)
		return say(evidence, ", which was %sidle", mostly);
	if (actor_is_row(chief.actor))
		return say(evidence, ", %sbehind %s", mostly, say_thread(evidence, chief.actor));
	return say(evidence, ", %sbehind the %s%s%s", mostly, actor_kind(chief.actor),
		   name ? " " : "", name ? name : "");
}

static const char *say_command_for_wait(const struct evidence *evidence, const struct wait *wait)
{
	if (!evidence->request->source_is_file || wait->cpu == CPU_UNKNOWN)
		return say_command(evidence, "latency", NULL);
	return view_command(
		evidence->report, evidence->request, "events%s --cpu %u --from @%s --to @%s",
		evidence->books->has_target ? " --everyone" : "", wait->cpu,
		say_time(wait->from).text, say_time(wait->from + wait->length + NS_PER_US).text);
}

struct finding find_long_wait(const struct evidence *evidence)
{
	AUTO_TALLY tally = { 0 };
	const struct wait *wait = &tally.longest;

	wait_tally_take(&tally, evidence->waits, evidence->rows.items, evidence->rows.count);
	if (tally.lengths.count < OUTLIER_SAMPLE)
		return (struct finding){ 0 };

	uint64_t rank = MIN(distribution_rank(&tally.lengths, 990), tally.lengths.count - 1);
	uint64_t usual = wait_tally_at(&tally, rank);
	bool realtime = thread_is_realtime(thread_at(evidence, wait->row));

	if (wait->length < (realtime ? LONG_REALTIME_WAIT : LONG_WAIT) ||
	    wait->length / OUTLIER_FACTOR < usual)
		return (struct finding){ 0 };
	return (struct finding){
		say(evidence, "The longest wait, by %s, was %s%s for %s%s. The %s is %s.",
		    say_thread(evidence, wait->row), wait->cut ? "at least " : "",
		    say_duration(wait->length).text,
		    wait->cpu == CPU_UNKNOWN ? "a CPU" : say(evidence, "CPU %u", wait->cpu),
		    say_holder(evidence, wait),
		    rank == tally.lengths.count - 1 ? "next longest" : "p99",
		    say_duration(usual).text),
		say_command_for_wait(evidence, wait),
		wait->length,
	};
}
