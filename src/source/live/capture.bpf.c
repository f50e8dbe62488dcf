// SPDX-License-Identifier: GPL-2.0-or-later
// The BPF programs. They only capture: one to a tracepoint, so that none is skipped for another.
#include "source/live/calls.bpf.h"
#include "source/live/stacks.bpf.h"
#include "source/live/task.bpf.h"
#include "source/live/throttle.bpf.h"

char LICENSE[] SEC("license") = "GPL";

const volatile __u32 switch_has_state = 1; // the fourth argument came in 5.18
const volatile __u32 hardirq_mask = 0;     // of the preemption count

static __noinline void send_last_counters(struct ring *ring, const struct task_struct *task,
					  int tid)
{
	struct reservation reservation;

	if (!reserve(ring, RECORD_LAST_COUNTERS, 1, &reservation))
		return;
	reservation.record->last_counters.tid = tid;
	reservation.record->last_counters.run_delay = run_delay_of(task);
	commit(&reservation);
}

// NOLINTBEGIN(performance-no-int-to-ptr): a tracepoint's arguments come as 64-bit words

SEC("tp_btf/sched_switch")
int on_switch(__u64 *arguments)
{
	struct task_struct *prev = (void *)arguments[1], *next = (void *)arguments[2];
	struct ring *ring = this_ring();
	struct reservation reservation;
	// Read once: an exec on another CPU can change a leader's tid under us.
	int prev_tid = prev->pid, next_tid = next->pid;
	__u32 raw = switch_has_state ? arguments[3] : prev->__state;
	__u32 flags = (__u8)arguments[0] ? STATE_PREEMPTED : 0;

	if (!ring)
		return 0;
	keep_identity_current(ring, prev, prev_tid);
	keep_identity_current(ring, next, next_tid);
	if (with_stacks)
		stacks_switch_out(prev, flags ? 0 : raw);
	if (raw & TASK_DEAD)
		send_last_counters(ring, prev, prev_tid);
	if (!raw && is_throttled(prev))
		flags |= STATE_THROTTLED;
	if (!reserve_one(ring, 1, RECORD_SWITCH, &reservation))
		return 0;

	struct record *record = reservation.record;

	record->current = prev_tid;
	record->sched_switch.next = next_tid;
	record->sched_switch.voluntary = prev->nvcsw;
	record->sched_switch.involuntary = prev->nivcsw;
	record->sched_switch.state = state_of(prev, raw, flags);
	commit(&reservation);
	return 0;
}

static __always_inline int send_thread(__u32 type, int tid, __u32 cpu, __u32 preempt_count)
{
	struct ring *ring = this_ring();
	struct reservation reservation;
	int current = current_tid();

	// The scheduler holds a lock with interrupts off, unless a thread wakes itself.
	if (!ring || !reserve_one(ring, tid != current, type, &reservation))
		return 0;
	reservation.record->current = current;
	reservation.record->thread.tid = tid;
	reservation.record->thread.cpu = cpu;
	reservation.record->thread.in_hardirq = preempt_count & hardirq_mask;
	commit(&reservation);
	return 0;
}

static __always_inline int send_waking(const __u64 *arguments, __u32 preempt_count)
{
	struct task_struct *task = (void *)arguments[0];

	if (with_stacks)
		stacks_waking((void *)arguments, task);
	return send_thread(RECORD_WAKING, task->pid, cpu_of(task), preempt_count);
}

/*
 * Some interrupts have no tracepoint, such as Hyper-V's timer. The preemption count shows that one
 * of them is the waker. The loader picks the variant that can read it on this kernel.
 */
SEC("tp_btf/sched_waking")
int on_waking(__u64 *arguments)
{
#ifdef __TARGET_ARCH_arm64
	return send_waking(arguments, bpf_get_current_task_btf()->thread_info.preempt_count);
#else
	return send_waking(arguments, 0);
#endif
}

// The loader puts the variable's address in place of the mark.
static __always_inline const void *count_on_this_cpu(void)
{
	const void *variable;

	asm volatile("%0 = %1 ll" : "=r"(variable) : "i"(PREEMPT_COUNT_MARK));
	return bpf_this_cpu_ptr(variable);
}

SEC("tp_btf/sched_waking")
int on_waking_with_count(__u64 *arguments)
{
	return send_waking(arguments, *(const int *)count_on_this_cpu());
}

SEC("tp_btf/sched_waking")
int on_waking_with_hot_count(__u64 *arguments)
{
	const struct pcpu_hot *hot = count_on_this_cpu(); // it held the count from 6.2 to 6.14

	return send_waking(arguments, hot->preempt_count);
}

SEC("tp_btf/sched_migrate_task")
int on_migrate(__u64 *arguments)
{
	const struct task_struct *task = (void *)arguments[0];

	return send_thread(RECORD_MIGRATE, task->pid, arguments[1], 0);
}

// Unlike sched_process_fork, this knows the child's CPU, and fires for io_uring's workers too.
SEC("tp_btf/sched_wakeup_new")
int on_fork(__u64 *arguments)
{
	struct task_struct *child = (void *)arguments[0];
	struct ring *ring = this_ring();

	inherit_following(child);
	send_thread(RECORD_FORK, child->pid, cpu_of(child), 0);
	if (ring)
		send_identity(ring, child, child->pid);
	return 0;
}

SEC("tp_btf/sched_process_exec")
int on_exec(__u64 *arguments)
{
	struct task_struct *task = (void *)arguments[0];
	struct ring *ring = this_ring();
	struct reservation reservation;

	if (!ring)
		return 0;
	if (with_stacks)
		stacks_exec(task);
	send_identity(ring, task, task->pid);
	if (!reserve(ring, RECORD_EXEC, 1, &reservation))
		return 0;
	reservation.record->current = task->pid;
	reservation.record->exec.old_tid = (int)arguments[1];
	commit(&reservation);
	return 0;
}

static __always_inline int write_handler(int interrupts_off, __u32 type, __u32 kind, __u32 number,
					 __u64 name)
{
	struct ring *ring = this_ring();
	struct reservation reservation;

	if (!ring || !reserve_one(ring, interrupts_off, type, &reservation))
		return 0;
	reservation.record->current = current_tid();
	reservation.record->handler.kind = kind;
	reservation.record->handler.number = number;
	reservation.record->handler.name = name;
	commit(&reservation);
	return 0;
}

static __noinline int send_handler(__u32 type, __u32 kind, __u32 number, __u64 name)
{
	return write_handler(0, type, kind, number, name);
}

static __always_inline void keep_name_current(const void *key, __u64 hash, const char *text)
{
	struct ring *ring = this_ring();
	struct reservation reservation;

	if (!ring)
		return;

	struct sent *sent = &ring->names[(hash >> 40) % SENT_NAMES];

	if ((sent->owner == (__u64)key && sent->signature == (__u64)text) ||
	    !reserve(ring, RECORD_HANDLER_NAME, 1 + SLOTS_FOR(sizeof(struct handler_name)),
		     &reservation))
		return;

	struct handler_name *name = (struct handler_name *)(reservation.record + 1);

	name->key = (__u64)key;
	bpf_probe_read_kernel_str(name->text, sizeof(name->text), text);
	commit(&reservation);
	sent->owner = (__u64)key;
	sent->signature = (__u64)text;
}

SEC("tp_btf/irq_handler_entry")
int on_irq_entry(__u64 *arguments)
{
	const struct irqaction *action = (void *)arguments[1];

	keep_name_current(action, hash_address(action), action->name);
	return send_handler(RECORD_HANDLER_ENTRY, RECORD_DEVICE, arguments[0], (__u64)action);
}

SEC("tp_btf/irq_handler_exit")
int on_irq_exit(__u64 *arguments)
{
	return send_handler(RECORD_HANDLER_EXIT, RECORD_DEVICE, arguments[0], 0);
}

SEC("tp_btf/softirq_entry")
int on_softirq_entry(__u64 *arguments)
{
	return send_handler(RECORD_HANDLER_ENTRY, RECORD_SOFTIRQ, arguments[0], 0);
}

SEC("tp_btf/softirq_exit")
int on_softirq_exit(__u64 *arguments)
{
	return send_handler(RECORD_HANDLER_EXIT, RECORD_SOFTIRQ, arguments[0], 0);
}

#ifdef __TARGET_ARCH_x86

// Vectors run with interrupts off. That makes these many programs short, and so quick to load.
#define VECTOR_PROGRAMS(name)                                                                 \
	SEC("tp_btf/" #name "_entry")                                                         \
	int on_##name##_entry(__u64 *arguments)                                               \
	{                                                                                     \
		return write_handler(1, RECORD_HANDLER_ENTRY, RECORD_VECTOR, arguments[0],    \
				     VECTOR_##name);                                          \
	}                                                                                     \
	SEC("tp_btf/" #name "_exit")                                                          \
	int on_##name##_exit(__u64 *arguments)                                                \
	{                                                                                     \
		return write_handler(1, RECORD_HANDLER_EXIT, RECORD_VECTOR, arguments[0], 0); \
	}

RECORD_VECTORS(VECTOR_PROGRAMS)

SEC("tp_btf/nmi_handler")
int on_nmi(__u64 *arguments)
{
	struct ring *ring = ring_in(&nmi_rings);
	struct reservation reservation;

	if (!ring || !reserve_in(ring, NMI_RING_SHIFT, 1, RECORD_NMI, 1, &reservation))
		return 0;
	reservation.record->amount = arguments[1];
	commit(&reservation);
	return 0;
}

#else

SEC("tp_btf/ipi_entry")
int on_ipi_entry(__u64 *arguments)
{
	const char *reason = (void *)arguments[0];

	// To the verifier a string's address is a number already, which hash_address() must not
	// get.
	keep_name_current(reason, arguments[0] * address_key, reason);
	return send_handler(RECORD_HANDLER_ENTRY, RECORD_IPI, 0, (__u64)reason);
}

SEC("tp_btf/ipi_exit")
int on_ipi_exit(__u64 *arguments __attribute__((unused)))
{
	return send_handler(RECORD_HANDLER_EXIT, RECORD_IPI, 0, 0);
}

#endif

// A cgroup may be gone again before the drain could look up its name.
SEC("tp_btf/cgroup_mkdir")
int on_cgroup(__u64 *arguments)
{
	const struct cgroup *cgroup = (void *)arguments[0];
	struct ring *ring = this_ring();
	struct reservation reservation;

	if (!ring || cgroup->root->hierarchy_id ||
	    !reserve(ring, RECORD_CGROUP, 1 + SLOTS_FOR(sizeof(struct cgroup_name)), &reservation))
		return 0;

	struct cgroup_name *name = (struct cgroup_name *)(reservation.record + 1);

	name->id = cgroup->kn->id;
	name->parent_id = cgroup->self.parent->cgroup->kn->id;
	bpf_probe_read_kernel_str(name->text, sizeof(name->text), cgroup->kn->name);
	commit(&reservation);
	return 0;
}

// A thread that sleeps, or that has a CPU to itself, may not switch for days.
SEC("tp_btf/cgroup_attach_task")
int on_cgroup_move(__u64 *arguments)
{
	const struct cgroup *cgroup = (void *)arguments[0];
	const struct task_struct *task = (void *)arguments[2];
	struct ring *ring = this_ring();
	struct reservation reservation;

	if (!ring || cgroup->root->hierarchy_id ||
	    !reserve(ring, RECORD_CGROUP_MOVE, 1, &reservation))
		return 0;
	reservation.record->move.tid = task->pid;
	reservation.record->move.whole_process = (__u8)arguments[3];
	reservation.record->move.cgroup = cgroup->kn->id;
	commit(&reservation);
	return 0;
}

// NOLINTEND(performance-no-int-to-ptr)

// Run once on each CPU before the window opens: a quiet CPU would never say who is on it.
SEC("raw_tp")
int name_current(void *unused __attribute__((unused)))
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct ring *ring = this_ring();
	struct reservation reservation;

	if (!ring)
		return 0;
	if (task->pid)
		send_identity(ring, task, task->pid);
	if (!reserve(ring, RECORD_CURRENT, 1, &reservation))
		return 0;
	reservation.record->current = task->pid;
	commit(&reservation);
	return 0;
}

SEC("iter/task")
int snapshot(struct bpf_iter__task *context)
{
	struct seq_file *file = context->meta->seq;
	struct task_struct *task = context->task;

	if (!task)
		return 0;

	__u32 raw = task->__state;
	struct identity identity;
	struct snapshot_state state = {
		.voluntary = task->nvcsw,
		.involuntary = task->nivcsw,
		.state = state_of(task, raw, is_on_cpu(task) ? STATE_ON_CPU : 0),
		.cpu = cpu_of(task),
		.run_delay = run_delay_of(task),
		.throttle_depth = throttle_depth_of(task),
		.is_throttled = is_throttled(task),
	};

	if (raw & TASK_NEW) // its fork is still to come
		return 0;
	read_identity(&identity, task, task->pid);
	bpf_seq_write(file, &state, sizeof(state));
	bpf_seq_write(file, &identity, sizeof(identity));

	const char *mask = (const char *)&task->cpus_mask;

	for (__u32 i = 0; i < mask_words && i < MASK_WORD_LIMIT; i++) {
		__u64 word;

		bpf_probe_read_kernel(&word, sizeof(word), mask + i * sizeof(word));
		bpf_seq_write(file, &word, sizeof(word));
	}
	return 0;
}
