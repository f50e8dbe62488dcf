// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Stacks, and marks of phases, for the processes that we follow.
 *
 * A block's length is known only at its wake-up, so that is where we decide whether it gets a
 * stack: always if it lasted a quantum, and otherwise by lot, in proportion to its length. The
 * sleeper's kernel stack can be read there. Its user stack can be read only by itself, once it runs
 * again.
 */
#pragma once

#include "source/live/task.bpf.h"

#define STACK_PAGE_LIMIT 32
#define PAGES_WITHOUT_END 8 // of a stack that is neither a process's nor a pthread's
#define RED_ZONE 128
#define STACK_DISTANCE_LIMIT (64 << 20)

#ifdef __TARGET_ARCH_x86
#define PT_REGS_WORDS 21
#else
#define PT_REGS_WORDS STACK_REGISTER_COUNT
#endif

struct blocker {
	__s32 tid;
	__u32 owed_quantum; // one more than that of a block whose user stack is still to be taken
	__u64 blocked_at;   // 0 while it is not blocked
};

// The loader sizes these.
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct blocker);
	__uint(max_entries, 1);
} blockers SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, __u8[8]); // by pid
	__uint(max_entries, 1);
} followed SEC(".maps");

const volatile __u32 with_stacks = 0, with_following = 0, follow_everyone = 0;
const volatile __u32 has_resume_hook =
	0; // else a thread is next heard of as its system call returns
const volatile __u32 stack_ring_shift = 0;
__u32 stack_quantum = 0, sample_period = 0;
__s32 recorder_pid = 0; // if its children are to be followed

static __always_inline __u8 *following_of(__u32 pid)
{
	__u32 index = pid / 8;
	__u8 *flags = bpf_map_lookup_elem(&followed, &index);

	return flags ? &flags[pid % 8] : 0;
}

static __always_inline int is_followed(const struct task_struct *task)
{
	if (follow_everyone)
		return task->pid != 0;

	const __u8 *flag = following_of(task->tgid);

	return flag && *flag;
}

static __always_inline void inherit_following(const struct task_struct *child)
{
	if (!with_following || follow_everyone || child->pid != child->tgid)
		return;

	const struct task_struct *parent = bpf_get_current_task_btf();
	__u8 *flag = following_of(child->tgid);

	if (flag)
		*flag = parent->tgid == recorder_pid || is_followed(parent);
}

static __always_inline struct blocker *blocker_of(__u32 tid)
{
	__u32 index = tid % BLOCKER_SLOTS;

	return bpf_map_lookup_elem(&blockers, &index);
}

// A pthread's stack ends at its thread pointer, and the main thread's at its arguments.
static __always_inline __u64 stack_end(const struct task_struct *task, __u64 sp)
{
#ifdef __TARGET_ARCH_x86
	__u64 pointer = task->thread.fsbase;
#else
	__u64 pointer = task->thread.uw.tp_value;
#endif
	__u64 start = task->mm->start_stack, limit = STACK_PAGE_LIMIT * STACK_PAGE_SIZE;
	__u64 end = start - sp < STACK_DISTANCE_LIMIT ? start : pointer;

	if (end - sp >= STACK_DISTANCE_LIMIT)
		return sp + PAGES_WITHOUT_END * STACK_PAGE_SIZE;
	return end - sp < limit ? end : sp + limit;
}

// Global, so that it is verified once and not for each turn of its callers' loops.
__noinline int send_stack_page(__u64 id, __u64 address, __u64 size)
{
	struct ring *ring = ring_in(&stack_rings);
	struct reservation reservation;

	if (!ring || size > STACK_PAGE_SIZE ||
	    !reserve_in(ring, stack_ring_shift, 0, RECORD_STACK_PAGE,
			1 + SLOTS_FOR(sizeof(struct stack_page) - STACK_PAGE_SIZE + size),
			&reservation))
		return 0;

	struct stack_page *page = (struct stack_page *)(reservation.record + 1);

	page->id = id;
	page->address = address;
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	page->size = bpf_probe_read_user(page->bytes, size, (const void *)address) ? 0 : size;
	commit(&reservation);
	return 1;
}

static __always_inline int has_user_side(const struct task_struct *task)
{
	return !(task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER)) && task->mm &&
	       !is_32_bit(task);
}

static __always_inline const struct pt_regs *registers_of(struct task_struct *task)
{
	return (const struct pt_regs *)bpf_task_pt_regs(task); // NOLINT(performance-no-int-to-ptr)
}

static __always_inline void read_user_side(struct stack *stack, struct task_struct *task)
{
	int pid = pid_namespace ? local_id(BPF_CORE_READ(task, group_leader, thread_pid))
				: task->tgid;

	stack->pid = pid > 0 ? pid : 0;
	stack->end = stack_end(task, registers_of(task)->sp);
	bpf_probe_read_kernel(stack->registers, PT_REGS_WORDS * 8, registers_of(task));
}

// The user side is that of the running thread. The caller adds the kernel's, and commits.
static __always_inline struct stack *begin_stack(struct reservation *reservation, __u32 role,
						 int tid, __u32 quantum, int with_user_side)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct ring *ring = ring_in(&stack_rings);
	__u64 id = bpf_ktime_get_ns();

	with_user_side = with_user_side && has_user_side(task);
	if (with_user_side) {
		__u64 address = registers_of(task)->sp, end = stack_end(task, address);

		address -= RED_ZONE;
		for (int i = 0; i <= STACK_PAGE_LIMIT && address < end; i++) {
			__u64 next = (address | (STACK_PAGE_SIZE - 1)) + 1;

			send_stack_page(id, address, (next < end ? next : end) - address);
			address = next;
		}
	}
	if (!ring || !reserve_in(ring, stack_ring_shift, 0, RECORD_STACK,
				 1 + SLOTS_FOR(sizeof(struct stack)), reservation))
		return 0;

	struct stack *stack = (struct stack *)(reservation->record + 1);

	stack->id = id;
	stack->tid = tid;
	stack->role = role;
	stack->quantum = quantum;
	stack->pid = 0;
	stack->kernel_frames = 0;
	if (with_user_side)
		read_user_side(stack, task);
	return stack;
}

static __always_inline __u32 frames_in(long bytes)
{
	return bytes > 0 ? (__u32)bytes / 8 : 0;
}

__noinline int send_user_stack(__u32 role, int tid, __u32 quantum)
{
	struct reservation reservation;

	if (begin_stack(&reservation, role, tid, quantum, 1))
		commit(&reservation);
	return 0;
}

// Unlike bpf_get_task_stack(), this keeps the frames of the kernel's locks.
static __always_inline void send_whole_stack(void *context, __u32 role, int tid, __u32 quantum)
{
	struct reservation reservation;
	struct stack *stack = begin_stack(&reservation, role, tid, quantum, 1);

	if (!stack)
		return;
	stack->kernel_frames =
		frames_in(bpf_get_stack(context, stack->kernel, sizeof(stack->kernel), 0));
	commit(&reservation);
}

static __always_inline void pay_user_stack(struct blocker *blocker, int tid)
{
	__u32 owed = blocker->owed_quantum;

	if (!owed || blocker->tid != tid)
		return;
	blocker->owed_quantum = 0;
	send_user_stack(ROLE_AFTER_BLOCK, tid, owed - 1);
}

static __always_inline int is_heard_of_after_block(struct task_struct *task)
{
	return has_resume_hook || syscall_of(task) != RECORD_SYSCALL_NONE;
}

static __always_inline void stacks_switch_out(struct task_struct *task, __u32 blocked_state)
{
	struct blocker *blocker = is_followed(task) ? blocker_of(task->pid) : 0;

	if (!blocker)
		return;
	pay_user_stack(blocker, task->pid); // it is still in the same system call
	*blocker = (struct blocker){ task->pid, 0, blocked_state ? bpf_ktime_get_ns() : 0 };
	if (blocked_state && has_user_side(task) && !is_heard_of_after_block(task))
		send_user_stack(ROLE_BEFORE_BLOCK, task->pid, 0);
}

static __always_inline void stacks_waking(void *context, struct task_struct *task)
{
	int tid = task->pid;
	struct blocker *blocker = is_followed(task) ? blocker_of(tid) : 0;
	struct reservation reservation;
	// A block whose start we do not have stands for itself.
	__u32 quantum = 0;

	if (!blocker || is_on_cpu(task))
		return;
	if (blocker->tid == tid) {
		__u64 now = bpf_ktime_get_ns(), since = blocker->blocked_at;

		quantum = stack_quantum;
		blocker->blocked_at = 0;
		if (!since || now - since <= (now * 0x9e3779b97f4a7c15ULL >> 32) * quantum >> 32)
			return;
	}

	struct stack *stack = begin_stack(&reservation, ROLE_SLEEPER, tid, quantum, 0);

	if (!stack)
		return;
	stack->kernel_frames =
		frames_in(bpf_get_task_stack(task, stack->kernel, sizeof(stack->kernel), 0));

	int later = has_user_side(task) && is_heard_of_after_block(task);

	stack->switches = task->nvcsw + task->nivcsw;
	stack->has_later_half = later;
	stack->has_earlier_half = !later && quantum;
	commit(&reservation);
	*blocker = (struct blocker){ tid, later ? quantum + 1 : 0, 0 };
	send_whole_stack(context, ROLE_WAKER, tid, quantum);
}

// The stack that it blocked on has gone.
static __always_inline void stacks_exec(const struct task_struct *task)
{
	struct blocker *blocker = blocker_of(task->pid);

	if (blocker && blocker->tid == task->pid)
		blocker->owed_quantum = 0;
}

static __always_inline int resume(void)
{
	int tid = current_tid();
	struct blocker *blocker = blocker_of(tid);

	if (blocker)
		pay_user_stack(blocker, tid);
	return 0;
}

SEC("tp_btf/sched_exit_tp")
int on_resume(void *unused __attribute__((unused)))
{
	return resume();
}

SEC("tp_btf/sys_exit")
int on_syscall_return(void *unused __attribute__((unused)))
{
	return resume();
}

// A deep stack is dear to copy, so one sample in several is taken, and stands for them all.
SEC("perf_event")
int on_sample(void *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u32 one_in = 1;

	if (!is_followed(task))
		return 0;
	if (has_user_side(task)) {
		__u64 sp = registers_of(task)->sp;

		one_in += (stack_end(task, sp) - sp) / BYTES_PER_STACK;
	}
	if (bpf_get_prandom_u32() % one_in == 0)
		send_whole_stack(context, ROLE_SAMPLE, task->pid, sample_period * one_in);
	return 0;
}

struct stack found_stack = { 0 }; // too large for a program's own

// For blocks that outlast the window. The reader fetches their user stacks itself.
SEC("iter/task")
int list_blocked(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;

	if (!task || !is_followed(task) || !task->__state || task->__state & TASK_DEAD ||
	    is_on_cpu(task))
		return 0;
	found_stack.tid = task->pid;
	found_stack.role = ROLE_STILL_BLOCKED;
	found_stack.pid = 0;
	found_stack.switches = task->nvcsw + task->nivcsw;
	found_stack.kernel_frames = frames_in(
		bpf_get_task_stack(task, found_stack.kernel, sizeof(found_stack.kernel), 0));
	if (has_user_side(task))
		read_user_side(&found_stack, task);
	bpf_seq_write(context->meta->seq, &found_stack, sizeof(found_stack));
	return 0;
}

SEC("raw_tp")
int follow_children(void *unused __attribute__((unused)))
{
	recorder_pid = bpf_get_current_task_btf()->tgid;
	return 0;
}

// An entry probe alone: a return probe changes the stack, which breaks unwinding and Go.
SEC("uprobe")
int on_mark(void *context)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	struct ring *ring = this_ring();
	struct reservation reservation;

	if (!ring || !is_followed(task) || !reserve(ring, RECORD_MARK, 1, &reservation))
		return 0;
	reservation.record->current = task->pid;
	reservation.record->mark = bpf_get_attach_cookie(context);
	commit(&reservation);
	return 0;
}
