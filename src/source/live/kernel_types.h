// SPDX-License-Identifier: GPL-2.0-or-later
// The few kernel types that the BPF programs read. CO-RE finds the real layouts at load time.
#pragma once

typedef unsigned char __u8;
typedef short __s16;
typedef unsigned short __u16;
typedef int __s32;
typedef unsigned int __u32;
typedef long long __s64;
typedef unsigned long long __u64;
typedef __u16 __be16;
typedef __u32 __be32;
typedef __u32 __wsum;

#define BPF_MAP_TYPE_ARRAY 2
#define BPF_F_MMAPABLE (1U << 10)

#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_DEAD 0x80
#define TASK_NEW 0x800
#define PF_IO_WORKER 0x10
#define PF_USER_WORKER 0x4000 // from 6.4: vhost's threads too, which never leave the kernel
#define PF_KTHREAD 0x200000
#define X86_TS_COMPAT 0x2
#define ARM64_TIF_32BIT (1UL << 22)
#define MAX_PID_NS_LEVEL 32
#define TLB_REMOTE_SHOOTDOWN 1
#define TLB_REMOTE_SEND_IPI 4

enum bpf_func_id {
	BPF_FUNC_task_pt_regs = 175,
};

enum hrtimer_restart {
	HRTIMER_NORESTART,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct thread_info {
	unsigned long flags;
	__u32 status; // x86
	__u32 cpu;
	__u64 preempt_count; // arm64
};

struct pt_regs {
	unsigned long orig_ax; // x86
	unsigned long sp;
	__s32 syscallno; // arm64
};

struct pcpu_hot {
	int preempt_count;
};

struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[];
};

struct kernfs_node {
	const char *name;
	__u64 id;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
	__u64 serial_nr; // unlike its id, this is never given to another
};

struct cgroup_root {
	int hierarchy_id;
};

struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
	struct cgroup_root *root;
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

struct cpumask {
	unsigned long bits[1];
};

struct cfs_rq {
	int throttle_count;
};

struct sched_entity {
	__u64 nr_migrations;
	struct cfs_rq *cfs_rq;
};

struct mm_struct {
	unsigned long start_stack;
};

struct thread_struct {
	unsigned long fsbase; // x86
	struct {
		unsigned long tp_value;
	} uw; // arm64
};

struct sched_info {
	__u64 run_delay;
};

struct task_group {
	struct cgroup_subsys_state css;
};

struct rq {
	int cpu;
};

struct work_struct {
	void (*func)(struct work_struct *work);
};

struct timer_list {
	void (*function)(struct timer_list *timer);
};

struct hrtimer {
	enum hrtimer_restart (*function)(struct hrtimer *timer);
};

struct task_struct {
	struct thread_info thread_info;
	unsigned int __state;
	unsigned int flags;
	int on_cpu;
	unsigned int cpu; // in thread_info from 5.16
	int normal_prio;
	struct sched_entity se;
	unsigned int policy;
	int nr_cpus_allowed;
	struct cpumask cpus_mask;
	unsigned in_iowait : 1;
	int pid, tgid;
	struct task_struct *real_parent, *group_leader;
	struct pid *thread_pid;
	unsigned long nvcsw, nivcsw;
	char comm[16];
	struct css_set *cgroups;
	struct mm_struct *mm;
	struct thread_struct thread;
	struct sched_info sched_info;
	struct task_group *sched_task_group;
	_Bool throttled; // from 6.18
};

struct irqaction {
	const char *name;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

#pragma clang attribute pop
