// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/features.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sched.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "source/import/import.h"
#include "source/live/advice.h"

#define TRACEPOINT_PREFIX "btf_trace_"
#define FIRST_ORDINARY_PRIORITY 100
// A CPU that runs a real-time thread at so many looks in a row is taken to have a loop on it.
#define LOOP_LOOKS 10
#define LOOP_PAUSE_NS (2 * NS_PER_MS)

int features_explain(struct error *error, int code, const char *what)
{
	if (code == EPERM)
		return advise_on_refusal(error, REFUSED_BPF);
	if (code == ENOMEM)
		return fail(error, code, "not enough memory to %s: try a smaller --buffer-size",
			    what);
	return fail(
		error, code,
		"this kernel does not let us %s: %s.\n"
		"Recording needs Linux 6.1, or an older one with the same BPF features, built with\n"
		"CONFIG_BPF_EVENTS=y. ALLTIME_DEBUG=1 shows the kernel's reasons.\n"
		"Record with ftrace instead:\n%s",
		what, strerror(code), recording_command(TRACER_FTRACE));
}

// Loads a program that takes the address of a kernel variable and hooks a function; 0 for neither.
static int try_program(struct features *features, int variable_id, int function_id)
{
	const struct bpf_insn program[] = {
		// NOLINTNEXTLINE(misc-redundant-expression): two parts of the opcode are 0
		{ .code = BPF_LD | BPF_DW | BPF_IMM,
		  .dst_reg = BPF_REG_1,
		  .src_reg = variable_id ? BPF_PSEUDO_BTF_ID : 0,
		  .imm = variable_id },
		{ 0 },
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	LIBBPF_OPTS(bpf_prog_load_opts, hook, .expected_attach_type = BPF_TRACE_FENTRY,
		    .attach_btf_id = function_id);
	int fd = bpf_prog_load(function_id ? BPF_PROG_TYPE_TRACING : BPF_PROG_TYPE_RAW_TRACEPOINT,
			       NULL, "GPL", program, ARRAY_SIZE(program),
			       function_id ? &hook : NULL);

	if (fd >= 0)
		*vector_add(&features->programs) = fd;
	return MIN(fd, 0);
}

// Without CONFIG_KALLSYMS_ALL the kernel describes a variable, but cannot find it.
static bool find_preempt_count(struct features *features, const char *name)
{
	int id = btf__find_by_name_kind(features->btf, name, BTF_KIND_VAR);

	features->preempt_count_id = id;
	return id > 0 && !try_program(features, id, 0);
}

static bool can_hook_function(struct features *features, const char *name)
{
	int id = btf__find_by_name_kind(features->btf, name, BTF_KIND_FUNC);

	return id > 0 && !try_program(features, 0, id);
}

// In bytes, or -1 if there is no such member.
static int offset_of(const struct btf *btf, const char *type, const char *member)
{
	int id = btf__find_by_name_kind(btf, type, BTF_KIND_STRUCT);
	const struct btf_type *found = id > 0 ? btf__type_by_id(btf, id) : NULL;

	for (unsigned i = 0; found && i < btf_vlen(found); i++)
		if (!strcmp(btf__name_by_offset(btf, btf_members(found)[i].name_off), member))
			return (int)btf_member_bit_offset(found, i) / 8;
	return -1;
}

static bool has_member(const struct btf *btf, const char *type, const char *member)
{
	return offset_of(btf, type, member) >= 0;
}

static bool is_held_by_real_time(int program, unsigned cpu)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu);

	for (int look = 0; look < LOOP_LOOKS; look++) {
		if ((int)cpu == sched_getcpu() || bpf_prog_test_run_opts(program, &run) ||
		    (int)run.retval >= FIRST_ORDINARY_PRIORITY)
			return false;
		sleep_ns(LOOP_PAUSE_NS);
	}
	return true;
}

/*
 * To unhook a function, the kernel runs a worker on every CPU. That cuts into a real-time loop, or
 * waits for its end with a lock that even loading the next hook needs: so this cannot be among the
 * programs that are loaded with the hooks.
 */
static bool has_real_time_loop(struct features *features)
{
	const struct bpf_insn read_priority[] = {
		{ .code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_current_task_btf },
		{ .code = BPF_LDX | BPF_MEM | BPF_W,
		  .off = (int16_t)offset_of(features->btf, "task_struct", "normal_prio") },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	int fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL", read_priority,
			       ARRAY_SIZE(read_priority), NULL);

	if (fd < 0)
		return false;
	*vector_add(&features->programs) = fd;
	for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++)
		if (is_held_by_real_time(fd, cpu))
			return true;
	return false;
}

// Each search of the BTF goes through all of its types, and we ask after dozens of tracepoints.
static void list_tracepoints(struct features *features)
{
	for (unsigned id = 1, end = btf__type_cnt(features->btf); id < end; id++) {
		const struct btf_type *type = btf__type_by_id(features->btf, id);

		if (btf_is_typedef(type) &&
		    !strncmp(btf__name_by_offset(features->btf, type->name_off), TRACEPOINT_PREFIX,
			     strlen(TRACEPOINT_PREFIX)))
			*vector_add(&features->tracepoints) = type;
	}
}

static const struct btf_type *find_tracepoint(const struct features *features, const char *name)
{
	vector_each (type, &features->tracepoints)
		if (!strcmp(btf__name_by_offset(features->btf, (*type)->name_off) +
				    strlen(TRACEPOINT_PREFIX),
			    name))
			return *type;
	return NULL;
}

bool features_have_tracepoint(const struct features *features, const char *name)
{
	return find_tracepoint(features, name);
}

bool features_have_function(const struct features *features, const char *name)
{
	return btf__find_by_name_kind(features->btf, name, BTF_KIND_FUNC) > 0;
}

static unsigned count_arguments(const struct features *features, const char *tracepoint)
{
	const struct btf *btf = features->btf;
	const struct btf_type *type = find_tracepoint(features, tracepoint);

	if (!type)
		return 0;

	const struct btf_type *pointer = btf__type_by_id(btf, type->type);

	return btf_vlen(btf__type_by_id(btf, pointer->type)) - 1; // the first is the probe's own
}

int features_probe(struct features *features, struct error *error)
{
	int status = try_program(features, 0, 0);

	// Security modules and seccomp filters have their own ways to say no.
	if (status == -EACCES || status == -ENOSYS)
		status = -EPERM;
	if (status)
		return features_explain(error, -status, "load a BPF program");
	features->btf = btf__parse_raw(KERNEL_BTF);
	if (!features->btf)
		return fail(
			error, ENOTSUP,
			"cannot read the kernel's type information (BTF) in " KERNEL_BTF ": %s.\n"
			"Recording needs /sys mounted, and a kernel built with CONFIG_DEBUG_INFO_BTF=y,\n"
			"as those of the current distributions are. Record with ftrace instead:\n%s",
			strerror(errno), recording_command(TRACER_FTRACE));

	const struct btf *btf = features->btf;

	list_tracepoints(features);
	features->switch_has_state = count_arguments(features, "sched_switch") >= 4;
	features->has_task_registers = features_have_function(features, "bpf_task_pt_regs");
	features->has_run_delay = has_member(btf, "sched_info", "run_delay");
	features->has_quotas = has_member(btf, "cfs_rq", "throttle_count");
	features->throttles_threads = has_member(btf, "task_struct", "throttled");
	features->can_hook_throttling = !has_real_time_loop(features) &&
					can_hook_function(features, "tg_throttle_down") &&
					can_hook_function(features, "tg_unthrottle_up");
	if (find_preempt_count(features, "__preempt_count"))
		features->preempt_count = PREEMPT_COUNT_PER_CPU;
	else if (find_preempt_count(features, "pcpu_hot"))
		features->preempt_count = PREEMPT_COUNT_IN_PCPU_HOT;
	// Counted interrupt disabling took the bits that hardirqs had, and moved those up by 8.
	features->hardirq_mask =
		btf__find_by_name_kind(btf, "local_interrupt_disable_state", BTF_KIND_VAR) > 0
			? 0x0f000000
			: 0x000f0000;
	return 0;
}

void features_release(struct features *features)
{
	btf__free(features->btf);
	free(features->tracepoints.items);
	vector_each (fd, &features->programs)
		close(*fd);
	free(features->programs.items);
}
