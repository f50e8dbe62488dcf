// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/roles.h"

#include <fnmatch.h>

#include "view/names.h"

enum role role_look_up(struct roles *roles, const struct books *books, uint32_t name)
{
	static const struct {
		const char *glob;
		enum role role;
	} known[] = {
		{ "tick_sched_timer", ROLE_TICK },
		{ "tick_nohz_highres_handler", ROLE_TICK }, // 6.7 and 6.8
		{ "tick_nohz_handler", ROLE_TICK },
		{ "local_timer", ROLE_CLOCK },
		{ "arch_timer", ROLE_CLOCK },
		{ "reschedule", ROLE_RESCHEDULE },
		{ "Rescheduling interrupts", ROLE_RESCHEDULE },
		{ "call_function", ROLE_CALL_IPI },
		{ "call_function_single", ROLE_CALL_IPI },
		{ "Function call interrupts", ROLE_CALL_IPI },
		{ "irq_work", ROLE_IRQ_WORK },
		{ "IRQ work interrupts", ROLE_IRQ_WORK },
		{ "sched_ttwu_pending", ROLE_WAKE_CALL },
		{ "ksoftirqd/*", ROLE_SOFT_THREAD },
		{ "ktimers/*", ROLE_SOFT_THREAD },
		{ "NMI", ROLE_NMI },
		{ "TIMER", ROLE_TICK_SOFTIRQ },
		{ "HRTIMER", ROLE_TICK_SOFTIRQ },
		{ "SCHED", ROLE_TICK_SOFTIRQ },
		{ "RCU", ROLE_TICK_SOFTIRQ },
		{ "hrtimer_wakeup", ROLE_PACKETLESS_CALL },
		{ "process_timeout", ROLE_PACKETLESS_CALL },
		{ "timerfd_tmrproc", ROLE_PACKETLESS_CALL },
		{ "posix_timer_fn", ROLE_PACKETLESS_CALL },
		{ "it_real_fn", ROLE_PACKETLESS_CALL },
		{ "delayed_work_timer_fn", ROLE_PACKETLESS_CALL },
		{ "watchdog_timer_fn", ROLE_PACKETLESS_CALL },
		{ "perf_swevent_hrtimer", ROLE_PACKETLESS_CALL },
		{ "hrtick", ROLE_PACKETLESS_CALL },
		{ "dl_task_timer", ROLE_PACKETLESS_CALL },
		{ "sched_*_period_timer", ROLE_PACKETLESS_CALL },
		{ "flush_tlb_func*", ROLE_PACKETLESS_CALL },
		{ "rps_trigger_softirq", ROLE_STEERING_CALL },
	};
	const char *text = text_of(books, name);
	enum role role = ROLE_OTHER;

	for (size_t i = 0; text && i < ARRAY_SIZE(known); i++)
		if (*text == *known[i].glob && !fnmatch(known[i].glob, text, 0))
			role = known[i].role;
	vector_grow(&roles->by_string, name + 1);
	return roles->by_string.items[name] = role;
}
