// SPDX-License-Identifier: GPL-2.0-or-later
// The programs that say why an interrupt or a kernel thread ran: which function, and who asked.
#pragma once

#include "source/live/task.bpf.h"

static __noinline int send_call(__u32 type, __u32 kind_and_cpu, __u64 function, __u64 object)
{
	struct ring *ring = this_ring();
	struct reservation reservation;

	if (!ring || !reserve(ring, type, 1, &reservation))
		return 0;
	reservation.record->current = current_tid();
	reservation.record->call.function = function;
	reservation.record->call.object = object >> 32;
	reservation.record->call.kind = kind_and_cpu;
	reservation.record->call.cpu = kind_and_cpu >> 16;
	commit(&reservation);
	return 0;
}

#define FOR_CPU(kind, cpu) ((kind) | (__u32)(cpu) << 16)

// NOLINTBEGIN(performance-no-int-to-ptr): a tracepoint's arguments come as 64-bit words

// Its CPU is only a wish: unbound work goes anywhere.
SEC("tp_btf/workqueue_queue_work")
int on_work_request(__u64 *arguments)
{
	const struct work_struct *work = (void *)arguments[2];

	return send_call(RECORD_REQUEST, FOR_CPU(RECORD_WORK, RECORD_ANY_CPU),
			 (__u64)BPF_CORE_READ(work, func), hash_address(work));
}

SEC("tp_btf/workqueue_execute_start")
int on_work(__u64 *arguments)
{
	const struct work_struct *work = (void *)arguments[0];

	return send_call(RECORD_CALL, RECORD_WORK, (__u64)BPF_CORE_READ(work, func),
			 hash_address(work));
}

SEC("tp_btf/workqueue_execute_end")
int on_work_return(__u64 *arguments __attribute__((unused)))
{
	return send_call(RECORD_RETURN, RECORD_WORK, 0, 0);
}

SEC("tp_btf/timer_expire_entry")
int on_timer(__u64 *arguments)
{
	const struct timer_list *timer = (void *)arguments[0];

	return send_call(RECORD_CALL, RECORD_TIMER, (__u64)BPF_CORE_READ(timer, function), 0);
}

SEC("tp_btf/hrtimer_expire_entry")
int on_hrtimer(__u64 *arguments)
{
	const struct hrtimer *timer = (void *)arguments[0];

	return send_call(RECORD_CALL, RECORD_HRTIMER, (__u64)BPF_CORE_READ(timer, function), 0);
}

// Some kernels let no program load an argument that is a function, so these three copy theirs.
// A wake-up's call has no object, and 0 stays 0.
static __always_inline __u64 hash_call_data(__u64 address)
{
	return address * address_key;
}

SEC("tp_btf/csd_queue_cpu")
int on_ipi_request(__u64 *arguments)
{
	__u64 copy[4];

	bpf_probe_read_kernel(copy, sizeof(copy), arguments);
	return send_call(RECORD_REQUEST, FOR_CPU(RECORD_IPI_CALL, copy[0]), copy[2],
			 hash_call_data(copy[3]));
}

SEC("tp_btf/csd_function_entry")
int on_ipi_call(__u64 *arguments)
{
	__u64 copy[2];

	bpf_probe_read_kernel(copy, sizeof(copy), arguments);
	return send_call(RECORD_CALL, RECORD_IPI_CALL, copy[0], hash_call_data(copy[1]));
}

// This one also fires in an NMI that queues an irq_work, as perf's do.
SEC("tp_btf/ipi_send_cpu")
int on_bare_ipi(__u64 *arguments)
{
	const struct ring *ring = this_ring();
	__u64 copy[3];

	if (!ring || ring->is_reserving)
		return 0;
	bpf_probe_read_kernel(copy, sizeof(copy), arguments);
	return send_call(RECORD_REQUEST, FOR_CPU(RECORD_BARE_IPI, copy[0]), copy[2], 0);
}

// NOLINTEND(performance-no-int-to-ptr)

// For kernels without the csd tracepoints. It also fires at every change of address space.
SEC("tp_btf/tlb_flush")
int on_tlb_flush(__u64 *arguments)
{
	__u32 reason = arguments[0];
	struct reservation reservation;

	if (reason != TLB_REMOTE_SHOOTDOWN && reason != TLB_REMOTE_SEND_IPI)
		return 0;

	struct ring *ring = this_ring();

	if (!ring || !reserve(ring, RECORD_TLB_FLUSH, 1, &reservation))
		return 0;
	reservation.record->current = current_tid();
	reservation.record->is_sender = reason == TLB_REMOTE_SEND_IPI;
	commit(&reservation);
	return 0;
}

SEC("tp_btf/tick_stop")
int on_tick_stop(__u64 *arguments)
{
	struct ring *ring = this_ring();
	struct reservation reservation;

	if (!ring || !reserve(ring, RECORD_TICK_STOP, 1, &reservation))
		return 0;
	reservation.record->current = current_tid();
	reservation.record->tick_stop.stopped = arguments[0];
	reservation.record->tick_stop.dependency = arguments[1];
	commit(&reservation);
	return 0;
}

char symbol[SYMBOL_SIZE] = { 0 };

// Run by the drain, on its own CPU. Unlike /proc/kallsyms this is quick, and knows new modules.
SEC("raw_tp")
int name_function(__u64 *arguments)
{
	static const char format[] = "%ps";
	__u64 address = arguments[0];

	bpf_snprintf(symbol, sizeof(symbol), format, &address, sizeof(address));
	return 0;
}
