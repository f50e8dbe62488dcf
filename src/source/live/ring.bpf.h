// SPDX-License-Identifier: GPL-2.0-or-later
// The writing side of the per-CPU rings: no lock, wake-up, allocation or line shared between CPUs.
#pragma once

#include "source/live/record.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

// The loader sets the number and the size of the values.
struct ring_map {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct ring));
	__uint(max_entries, 1);
};

// NMIs have rings of their own, so that nothing can cut in on a writer that has interrupts off.
struct ring_map rings SEC(".maps"), nmi_rings SEC(".maps");
// So have stacks, so that they can never cost us an event of the scheduler.
struct ring_map stack_rings SEC(".maps");

const volatile __u32 ring_shift = 0;  // a ring has 1 << ring_shift slots
const volatile __u64 address_key = 1; // random and odd, so that no hash gives an address away
__u64 dropped_without_ring = 0;       // by CPUs that were plugged in later

// One try for each context that can cut in: softirq, hardirq and NMI.
#define RESERVE_TRIES 4

struct reservation {
	struct record *record;
	__u32 commit;
};

static __always_inline struct ring *ring_in(struct ring_map *map)
{
	__u32 cpu = bpf_get_smp_processor_id();
	struct ring *ring = bpf_map_lookup_elem(map, &cpu);

	if (!ring)
		__sync_fetch_and_add(&dropped_without_ring, 1);
	return ring;
}

static __always_inline struct ring *this_ring(void)
{
	return ring_in(&rings);
}

/*
 * `alone` says that no other writer can run on this CPU meanwhile, which saves an atomic operation.
 * The time is read after the slot is ours: the drain relies on that to know what may still come.
 */
static __always_inline int reserve_in(struct ring *ring, __u32 shift, int alone, __u32 type,
				      __u32 slots, struct reservation *reservation)
{
	volatile struct ring *shared = ring;

	for (int try = 0; try < RESERVE_TRIES; try++) {
		if (alone)
			shared->is_reserving = 1;

		__u64 head = shared->head;
		int has_room = !shared->shut_at && head + slots <= shared->limit;

		if (alone && has_room)
			shared->head = head + slots;
		if (alone)
			shared->is_reserving = 0;
		if (!has_room)
			break;
		if (!alone && __sync_val_compare_and_swap(&ring->head, head, head + slots) != head)
			continue;
		reservation->record = &ring->slots[head & ((1ULL << shift) - 1)];
		reservation->commit = COMMIT(head >> shift, slots, type);
		// This fetches the slot's cache line while the clock is read.
		*(volatile __u64 *)&reservation->record->time = 0;
		reservation->record->time = bpf_ktime_get_ns();
		return 1;
	}
	__sync_fetch_and_add(&ring->dropped, 1);
	if (!shared->shut_at)
		shared->shut_at = bpf_ktime_get_ns();
	return 0;
}

static __always_inline int reserve(struct ring *ring, __u32 type, __u32 slots,
				   struct reservation *reservation)
{
	return reserve_in(ring, ring_shift, 0, type, slots, reservation);
}

// arm64's pseudo-NMIs fire the tracepoints of ordinary interrupts.
static __always_inline int reserve_one(struct ring *ring, int interrupts_off, __u32 type,
				       struct reservation *reservation)
{
#ifndef __TARGET_ARCH_x86
	interrupts_off = 0;
#endif
	return reserve_in(ring, ring_shift, interrupts_off, type, 1, reservation);
}

// The verifier allows arithmetic on an address only once a subtraction has made a number of it.
static __always_inline __u64 hash_address(const void *address)
{
	return ((__u64)address - (__u64)&dropped_without_ring) * address_key;
}

static __always_inline void commit(const struct reservation *reservation)
{
#ifdef __TARGET_ARCH_x86
	asm volatile("" ::: "memory"); // x86 keeps stores in order
	*(volatile __u32 *)&reservation->record->commit = reservation->commit;
#else
	__sync_lock_test_and_set(&reservation->record->commit, reservation->commit);
#endif
}
