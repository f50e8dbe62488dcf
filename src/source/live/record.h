// SPDX-License-Identifier: GPL-2.0-or-later
// What the BPF programs write and the drain reads. Both sides include this file.
#pragma once

#ifdef __bpf__
#include "source/live/kernel_types.h"
#else
#include <linux/types.h>
#endif

#define PREEMPT_COUNT_MARK 0x70726565

enum record_type {
	RECORD_SWITCH = 1,
	RECORD_WAKING,
	RECORD_MIGRATE,
	RECORD_FORK,
	RECORD_EXEC,
	RECORD_HANDLER_ENTRY,
	RECORD_HANDLER_EXIT,
	RECORD_CALL,
	RECORD_RETURN,
	RECORD_REQUEST,
	RECORD_TLB_FLUSH,
	RECORD_TICK_STOP,
	RECORD_MARK,
	RECORD_CURRENT,
	// Those above say who is running.
	RECORD_NMI,
	RECORD_THROTTLE,
	RECORD_LAST_COUNTERS,
	RECORD_CGROUP_MOVE,
	RECORD_OFFLINE, // made by the drain, as are the next two
	RECORD_OVERFLOW,
	RECORD_STACKS_DROPPED,
	// These have a body, in the slots that follow.
	RECORD_IDENTITY,
	RECORD_HANDLER_NAME,
	RECORD_CGROUP,
	RECORD_STACK_PAGE,
	RECORD_STACK,
};

enum record_handler {
	RECORD_DEVICE,
	RECORD_VECTOR,
	RECORD_IPI,
	RECORD_SOFTIRQ,
};

enum record_call {
	RECORD_WORK,
	RECORD_TIMER,
	RECORD_HRTIMER,
	RECORD_IPI_CALL,
	RECORD_BARE_IPI,
};

#define RECORD_VECTORS(X)       \
	X(local_timer)          \
	X(reschedule)           \
	X(call_function)        \
	X(call_function_single) \
	X(irq_work)             \
	X(x86_platform_ipi)     \
	X(spurious_apic)        \
	X(error_apic)           \
	X(thermal_apic)         \
	X(threshold_apic)       \
	X(deferred_error_apic)

enum record_vector {
#define AS_ENUMERATOR(name) VECTOR_##name,
	RECORD_VECTORS(AS_ENUMERATOR)
#undef AS_ENUMERATOR
	VECTOR_COUNT,
};

#define STATE_PREEMPTED 1
#define STATE_IOWAIT 2
#define STATE_RUNNABLE_AGAIN 4 // it meant to block, but a signal or a wake-up came first
#define STATE_ON_CPU 8         // in a snapshot
#define STATE_THROTTLED 8      // in a switch
#define STATE_FLAG_BITS 4      // the system call is above them

#define RECORD_SYSCALL_NONE (-1)
#define RECORD_SYSCALL_UNKNOWN (-2)

// A thread off a CPU.
struct record_state {
	__u16 raw; // task_struct.__state
	__s16 syscall_and_flags;
};

#define SLOT_SIZE 32

struct record {
	__u64 time;
	// Written last. The lap tells this record from the one that was here before.
	__u32 commit;
	__s32 current;
	union {
		struct {
			__s32 next;
			__u32 voluntary, involuntary;
			struct record_state state;
		} sched_switch;
		struct {
			__s32 tid;
			__u32 cpu;
			__u32 in_hardirq;
		} thread; // waking, migrate and fork
		struct {
			__s32 old_tid;
		} exec;
		struct {
			__u32 kind, number;
			__u64 name; // an enum record_vector, or the key of a RECORD_HANDLER_NAME
		} handler;
		struct {
			__u64 function;
			__u32 object; // a keyed hash of its address
			__u16 kind, cpu;
		} call;
		struct {
			__u32 stopped, dependency;
		} tick_stop;
		struct {
			__u32 begins, group, cpu;
		} throttle;
		struct {
			__s32 tid;
			__u64 run_delay;
		} last_counters;
		struct {
			__s32 tid;
			__u32 whole_process;
			__u64 cgroup;
		} move;
		__u32 mark;      // an index into the user's list
		__u32 is_sender; // of a TLB flush
		__u64 amount;    // an NMI's duration, or the records that an overflow dropped
		void *body;      // in the drain's copy
	};
};

#define COMMIT(lap, slots, type) ((__u32)((lap) + 1) << 16 | (slots) << 8 | (type))
#define COMMIT_TYPE(commit) ((commit)&0xff)
#define COMMIT_SLOTS(commit) ((commit) >> 8 & 0xff)
#define SLOTS_FOR(bytes) (((bytes) + SLOT_SIZE - 1) / SLOT_SIZE)

#define COMM_SIZE 16
#define MASK_WORD_LIMIT 128

// Only as many words of the mask follow as the machine needs.
struct identity {
	__u64 task; // its address: the one thing that an exec leaves alone
	__u64 cgroup;
	__s32 tid, pid, parent_pid;
	__s32 local_tid, local_pid; // 0 outside our pid namespace; -1 if it has given up its ids
	__s16 priority, policy;
	__u32 quota_group, padding;
	char name[COMM_SIZE];
	__u64 mask[];
};

struct handler_name {
	__u64 key;
	char text[56];
};

struct cgroup_name {
	__u64 id, parent_id;
	char text[272];
};

// The task iterator writes one of these and an identity for each thread.
struct snapshot_state {
	__u32 voluntary, involuntary;
	struct record_state state;
	__u32 cpu;
	__u64 run_delay;
	__u32 throttle_depth; // how many quotas hold its group back on that CPU
	__u32 is_throttled;   // where threads are throttled one by one
};

#define SYMBOL_SIZE 640 // the kernel's longest, with its module
#define RECORD_ANY_CPU 0xffff

enum stack_role {
	ROLE_SLEEPER,      // a block's kernel stack, taken at its wake-up
	ROLE_AFTER_BLOCK,  // its user stack, taken once the thread runs again
	ROLE_BEFORE_BLOCK, // a user stack taken at a switch-out, in case the block turns out to
			   // deserve it
	ROLE_WAKER,
	ROLE_SAMPLE,
	ROLE_STILL_BLOCKED, // from the iterator, without pages
};

#define KERNEL_FRAME_LIMIT 64
#define STACK_REGISTER_COUNT 34
#define STACK_PAGE_SIZE 4096
#define BYTES_PER_STACK 16384 // a deep stack counts as one more for each so many

// A piece of user stack. The pieces come before the `stack` with the same `id`.
struct stack_page {
	__u64 id;
	__u64 address;
	__u32 size, padding;
	char bytes[STACK_PAGE_SIZE];
};

struct stack {
	__u64 id;
	__s32 tid; // the sleeper's, for a waker's stack
	__s32 pid; // of the process whose stack it is, in our namespace; 0 without a user stack
	__u32 role, quantum;
	__u16 kernel_frames;
	__u8 has_earlier_half, has_later_half; // where a sleeper's user stack is
	__u32 switches;                        // a blocked thread's count of them
	__u64 end;                             // of the user stack that is worth reading
	__u64 registers[STACK_REGISTER_COUNT];
	__u64 kernel[KERNEL_FRAME_LIMIT];
};

// A record never wraps: one that starts near the end runs on into this many spare slots.
#define SPARE_SLOTS (1 + SLOTS_FOR(sizeof(struct stack_page)))

#define PID_LIMIT (1 << 22)
#define BLOCKER_SLOTS 65536

#define NMI_RING_SHIFT 12

#define SENT_THREADS 1024
#define SENT_NAMES 64

// What a CPU last said about a thread or a handler, so that it repeats nothing.
struct sent {
	__u64 signature;
	__u64 owner;
};

// One for each CPU. Positions count slots, and never wrap.
struct ring {
	__u64 head;
	__u64 limit; // the drain moves this on as it frees slots
	// A full ring stays shut until the drain has emptied it, so that an overflow is one gap.
	__u64 shut_at;
	__u64 dropped;
	__u64 is_reserving; // without an atomic operation, so an NMI must keep out
	__u64 padding[3];
	struct sent threads[SENT_THREADS];
	struct sent names[SENT_NAMES];
	struct record slots[];
};

// A ring for each CPU, as the drain sees them.
struct ring_set {
	void *memory;
	__u64 ring_size; // in bytes, with its header
	__u32 count, shift;
	enum record_type overflow; // the record that tells of one
};

static inline struct ring *ring_of(const struct ring_set *set, __u32 cpu)
{
	return (struct ring *)((char *)set->memory + cpu * set->ring_size);
}
