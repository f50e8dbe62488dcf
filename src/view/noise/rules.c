// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/noise/rules.h"

#include <fnmatch.h>

#include "base/cleanup.h"

#define TICKS_MIN 5
#define DEVICES_NAMED 3
#define LTTNG_READ_TIMER (200 * NS_PER_MS) // its default for a kernel channel
// In a kernel channel only that timer wakes the reader, so turning it off can lose events.
#define LTTNG_REMEDY "--read-timer 0 and buffers that hold the whole trace."

enum answer {
	NOT_KNOWN,
	FOR_NONE,
	FOR_SOME,
	FOR_ALL
};

// Whether a list of the set-up holds these CPUs.
static enum answer set_for(const struct survey *survey, const char *key, const struct cpuset *cpus)
{
	struct cpuset listed;

	if (!fact_cpus(survey->books->source, key, &listed))
		return NOT_KNOWN;
	for (size_t i = 0; i < ARRAY_SIZE(listed.words); i++)
		listed.words[i] &= cpus->words[i];
	if (!cpuset_count(&listed))
		return FOR_NONE;
	return cpuset_count(&listed) == cpuset_count(cpus) ? FOR_ALL : FOR_SOME;
}

// " (now 0-1)"
static const char *say_now(const struct survey *survey, const char *key)
{
	const char *now = source_text(survey->books->source, key);

	return now ? say(survey, " (now %s)", now) : "";
}

// A kernel keeps one CPU for its own chores, so it takes no list of all.
static const char *say_list(const struct survey *survey, const struct cpuset *cpus)
{
	AUTO_FREE char *list = cpuset_format(cpus);

	return cpuset_has(cpus, 0) ? "CPUS" : say(survey, "%s", list);
}

static const char *say_chief(const struct evidence *evidence)
{
	const struct survey *survey = evidence->survey;
	const struct noise_source *chief = evidence->sources.items[0];
	const char *name = text_of(survey->books, chief->key.label.name) ?: "a thread";

	if (chief->tid != TID_UNKNOWN)
		name = say(survey, "%s (tid %d)", name, chief->tid);
	vector_each (other, &evidence->sources)
		if ((*other)->key.label.name != chief->key.label.name)
			return say(survey, "%s and others", name);
	return name;
}

static const char *advise_on_tick(const struct evidence *evidence)
{
	const struct survey *survey = evidence->survey;
	const char *now = source_text(survey->books->source, SETUP_NOHZ_FULL);

	if (evidence->count < TICKS_MIN)
		return NULL;
	if (now && !strcmp(now, SETUP_NOT_BUILT))
		return "This kernel cannot stop it while a thread runs: that needs CONFIG_NO_HZ_FULL.";
	return say(survey, "It stops under a running thread only with nohz_full=%s%s at boot.",
		   say_list(survey, &evidence->cpus), say_now(survey, SETUP_NOHZ_FULL));
}

static const char *advise_on_devices(const struct evidence *evidence)
{
	const struct survey *survey = evidence->survey;
	const char *list = "";
	uint32_t named[DEVICES_NAMED];
	size_t count = 0;

	vector_each (source, &evidence->sources) {
		const struct label *label = &(*source)->key.label;
		size_t i = 0;

		while (i < count && named[i] != label->detail)
			i++;
		if (i < count)
			continue;
		if (count == DEVICES_NAMED) {
			list = say(survey, "%s and others", list);
			break;
		}
		named[count] = label->detail;
		list = say(survey, "%s%s%u (%s)", list, count++ ? ", " : "", label->detail - 1,
			   text_of(survey->books, label->name) ?: "no name");
	}
	return say(
		survey,
		"Write other CPUs to /proc/irq/N/smp_affinity_list for IRQ %s, and keep irqbalance from undoing it. Where the kernel refuses, boot with isolcpus=managed_irq,%s.",
		list, say_list(survey, &evidence->cpus));
}

static const char *advise_on_tasks(const struct evidence *evidence)
{
	const struct survey *survey = evidence->survey;

	if (set_for(survey, SETUP_ISOLCPUS, &evidence->cpus) == FOR_ALL ||
	    set_for(survey, SETUP_PARTITIONS, &evidence->cpus) == FOR_ALL)
		return say(
			survey,
			"The scheduler puts nothing on an isolated CPU: change the affinity of %s.",
			say_chief(evidence));
	return say(
		survey,
		"Keep %s away, by affinity, with an isolated cpuset partition, or with isolcpus=%s%s at boot.",
		say_chief(evidence), say_list(survey, &evidence->cpus),
		say_now(survey, SETUP_ISOLCPUS));
}

static const char *advise_on_own_threads(const struct evidence *evidence)
{
	return say(evidence->survey, "Give %s another CPU, or look at one thread with --tid.",
		   say_chief(evidence));
}

static const char *advise_on_unbound_work(const struct evidence *evidence)
{
	const struct survey *survey = evidence->survey;

	if (set_for(survey, SETUP_WORKQUEUE_CPUS, &evidence->cpus) == FOR_NONE)
		return "The workqueue mask left it out when recording began, so look for a change since.";
	return say(survey, "Take it out of the CPUs%s in /sys/devices/virtual/workqueue/cpumask.",
		   say_now(survey, SETUP_WORKQUEUE_CPUS));
}

static const char *advise_on_vmstat(const struct evidence *evidence)
{
	return say(evidence->survey, "Raise the sysctl vm.stat_interval%s.",
		   say_now(evidence->survey, SETUP_STAT_INTERVAL));
}

static const char *advise_on_watchdog(const struct evidence *evidence)
{
	return say(evidence->survey, "Take it out of the sysctl kernel.watchdog_cpumask%s.",
		   say_now(evidence->survey, SETUP_WATCHDOG_CPUS));
}

static const char *advise_on_nmis(const struct evidence *evidence)
{
	const struct survey *survey = evidence->survey;
	const char *watchdog = source_text(survey->books->source, SETUP_NMI_WATCHDOG);

	if ((watchdog && !strcmp(watchdog, "0")) ||
	    set_for(survey, SETUP_WATCHDOG_CPUS, &evidence->cpus) == FOR_NONE)
		return "The NMI watchdog is off there, so look for a profiler that samples with perf.";
	return say(survey, "Set the sysctl kernel.nmi_watchdog%s to 0, and stop any perf sampling.",
		   say_now(survey, SETUP_NMI_WATCHDOG));
}

static const char *advise_on_clocksource(const struct evidence *evidence)
{
	const char *clocksource = source_text(evidence->survey->books->source, SETUP_CLOCKSOURCE);

	if (clocksource && strcmp(clocksource, "tsc") != 0)
		return say(
			evidence->survey,
			"The clocksource is %s. If the TSC can be trusted, boot with tsc=reliable.",
			clocksource);
	return "Boot with tsc=nowatchdog.";
}

// The softirq also reports quiescent states, for as long as the tick runs.
static const char *advise_on_rcu(const struct evidence *evidence)
{
	const struct survey *survey = evidence->survey;
	const char *nocbs = source_text(survey->books->source, SETUP_RCU_NOCBS);
	enum answer offloaded = set_for(survey, SETUP_RCU_NOCBS, &evidence->cpus);

	if (offloaded == FOR_ALL || (nocbs && offloaded == NOT_KNOWN))
		return NULL;
	return say(survey, "Move its callbacks elsewhere with rcu_nocbs=%s%s at boot.",
		   say_list(survey, &evidence->cpus), say_now(survey, SETUP_RCU_NOCBS));
}

// Each wakes a stopped tick, so it costs a hard interrupt too.
static const char *advise_on_timers(const struct evidence *evidence)
{
	const struct survey *survey = evidence->survey;
	const struct noise_source *chief = evidence->sources.items[0];
	const char *function = text_of(survey->books, chief->key.label.function);
	const char *tracer = source_text(survey->books->source, FACT_TRACER);
	uint64_t period = rhythm_period(&chief->rhythm);
	bool may_be_lttng = !function && tracer && !strcmp(tracer, "LTTng") &&
			    period >= LTTNG_READ_TIMER && period < LTTNG_READ_TIMER * 11 / 10;

	return say(
		survey, "%s fires every %s, and was pinned to the CPU or armed there.%s",
		function ?: "One", say_duration(period).text,
		may_be_lttng
			? " That is the rate of LTTng's own read timer: give its channel " LTTNG_REMEDY
			: "");
}

static bool is_tick(const struct survey *survey, const struct noise_source *source)
{
	return noise_role(survey->noise, source->key.label.function) == ROLE_TICK;
}

static bool may_stop_tick(const struct survey *survey, const struct noise_source *source)
{
	return survey->noise->cpus.items[source->key.cpu]->tick.full;
}

static bool is_ordinary_tick(const struct survey *survey, const struct noise_source *source)
{
	return is_tick(survey, source) && !may_stop_tick(survey, source);
}

static bool is_device(UNUSED const struct survey *survey, const struct noise_source *source)
{
	// Arm's IPIs and timer have IRQ numbers too.
	const char *name = text_of(survey->books, source->key.label.name);

	return source->key.kind == SPAN_HARDIRQ && source->key.label.detail &&
	       !(name && !strcmp(name, "IPI"));
}

static bool is_own(UNUSED const struct survey *survey, const struct noise_source *source)
{
	return source->key.own;
}

static bool is_other_program(const struct survey *survey, const struct noise_source *source)
{
	return source->key.kind == SPAN_RUNNING && !source->key.label.function &&
	       !is_kernel_thread(text_of(survey->books, source->key.label.name));
}

static bool is_softirq(const struct survey *survey, const struct noise_source *source,
		       const char *vector)
{
	const char *name = text_of(survey->books, source->key.label.name);

	return source->key.kind == SPAN_SOFTIRQ && name && !strcmp(name, vector);
}

static bool is_rcu(const struct survey *survey, const struct noise_source *source)
{
	return is_softirq(survey, source, "RCU") && !may_stop_tick(survey, source);
}

static bool is_regular_timer(const struct survey *survey, const struct noise_source *source)
{
	return is_softirq(survey, source, "TIMER") && may_stop_tick(survey, source) &&
	       rhythm_period(&source->rhythm) >= HELD_MIN;
}

static const struct noise_rule rules[] = {
	{ "tracer", "A tracer",
	  "@(*lttng*|lib_ring_buffer_*|read_buffer_timer|switch_buffer_timer|rb_wake_up_waiters)",
	  .advice = "Record with alltime instead, or give LTTng's channel " LTTNG_REMEDY },
	{ "tick", "The tick", .takes = is_ordinary_tick, advise_on_tick },
	{ "watchdog", "The lockup watchdog", "watchdog_timer_fn", "watchdog/*",
	  .advise = advise_on_watchdog },
	{ "nmi", "NMIs", .names = "NMI", .advise = advise_on_nmis },
	{ "clocksource-watchdog", "The clocksource watchdog", "clocksource_watchdog",
	  .advise = advise_on_clocksource },
	{ "machine-check-poll", "Polling for machine checks", "mce_timer_fn",
	  .advice = "Write 0 to /sys/devices/system/machinecheck/machinecheck0/check_interval." },
	{ "vmstat", "Updates of memory statistics", "vmstat_update", .advise = advise_on_vmstat },
	{ "stat-refresh", "Refreshes of memory statistics", "refresh_vm_stats",
	  .advice = "Each use of /proc/sys/vm/stat_refresh runs one on every CPU.",
	  .names_sender = true },
	{ "tlb-shootdown", "TLB shootdowns", "flush_tlb_func?(_remote)",
	  .advice =
		  "They follow munmap, mprotect, madvise or page migration in the same process: map and lock its memory once, at the start.",
	  .names_sender = true },
	{ "code-patching", "Patches to the kernel's code", "do_sync_core",
	  .advice = "Switching a static key or a tracepoint sends them to every CPU.",
	  .names_sender = true },
	{ "device-irq", "Devices", .takes = is_device, advise_on_devices },
	{ "unbound-work", "Unbound work", .names = "kworker/u*", .advise = advise_on_unbound_work },
	{ "timer", "Kernel timers", .takes = is_regular_timer, advise_on_timers },
	{ "rcu", "RCU", .takes = is_rcu, advise_on_rcu },
	{ "own-threads", "The program's own threads", .takes = is_own, advise_on_own_threads },
	{ "other-tasks", "Other tasks", .takes = is_other_program, advise_on_tasks },
};

static bool matches(const struct survey *survey, const char *glob, uint32_t id)
{
	return glob && id && !fnmatch(glob, text_of(survey->books, id), FNM_EXTMATCH);
}

static bool takes(const struct survey *survey, const struct noise_rule *rule,
		  const struct noise_source *source)
{
	return rule->takes ? rule->takes(survey, source)
			   : matches(survey, rule->functions, source->key.label.function) ||
				     matches(survey, rule->names, source->key.label.name);
}

const struct noise_rule *noise_rule_for(const struct survey *survey,
					const struct noise_source *source)
{
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (takes(survey, &rules[i], source))
			return &rules[i];
	return NULL;
}
