// SPDX-License-Identifier: GPL-2.0-or-later
// Walks a stack by the rules that libdw finds in .eh_frame, and by frame pointers where it has
// none.
#include <dwarf.h>
#include <string.h>

#include "base/macros.h"
#include "base/patterns.h"
#include "symbols/processes.h"

// Registers go by their DWARF numbers.
#ifdef __x86_64__
#define FRAME_POINTER 6
#define STACK_POINTER 7
#define PC_IN_PT_REGS 16
#define ADDRESS_MASK UINT64_MAX
static const uint8_t place_in_pt_regs[REGISTER_COUNT] = { 10, 12, 11, 5, 13, 14, 4, 19, 9,
							  8,  7,  6,  3, 2,  1,  0, 16 };
#define PLACE_IN_PT_REGS(number) place_in_pt_regs[number]
#else
#define FRAME_POINTER 29
#define LINK_REGISTER 30
#define STACK_POINTER 31
#define PC_IN_PT_REGS 32
#define ADDRESS_MASK ((UINT64_C(1) << 48) - 1) // pointer authentication signs the rest
#define PLACE_IN_PT_REGS(number) (number)
#endif

#define EXPRESSION_DEPTH 16

struct frame {
	uint64_t pc;
	bool is_interrupted; // pc is the next instruction, rather than a return address
	uint32_t known;
	uint64_t registers[REGISTER_COUNT];
};

struct evaluation {
	const struct user_thread *thread;
	const struct frame *frame;
	const struct rules *rules;
	uint64_t cfa;
	uint64_t stack[EXPRESSION_DEPTH];
	unsigned depth;
};

enum step {
	STEP_TAKEN,
	STEP_OUTERMOST,
	STEP_FAILED,
};

static bool push(struct evaluation *evaluation, uint64_t value)
{
	if (evaluation->depth == EXPRESSION_DEPTH)
		return false;
	evaluation->stack[evaluation->depth++] = value;
	return true;
}

static bool push_register(struct evaluation *evaluation, uint64_t number, uint64_t offset)
{
	return number < REGISTER_COUNT && evaluation->frame->known & BIT(number) &&
	       push(evaluation, evaluation->frame->registers[number] + offset);
}

// The operators that compilers use for the PLT and for realigned stacks.
static bool combine(struct evaluation *evaluation, unsigned operator)
{
	if (evaluation->depth < 2)
		return false;

	uint64_t right = evaluation->stack[--evaluation->depth];
	uint64_t *left = &evaluation->stack[evaluation->depth - 1];

	switch (operator) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	case DW_OP_shl:
		*left <<= right % 64;
		return true;
	default:
		return false;
	}
}

static bool apply(struct evaluation *evaluation, const struct operation *op)
{
	uint64_t *top = evaluation->depth ? &evaluation->stack[evaluation->depth - 1] : NULL;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(evaluation, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(evaluation, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(evaluation, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(evaluation, op->number, op->offset);
	case DW_OP_regx:
		return push_register(evaluation, op->number, 0);
	case DW_OP_call_frame_cfa:
		return push(evaluation, evaluation->cfa);
	case DW_OP_plus_uconst:
		return push(evaluation, op->number) && combine(evaluation, DW_OP_plus);
	case DW_OP_deref:
		return top && evaluation->thread->read(evaluation->thread->context, *top, top);
	case DW_OP_stack_value:
		return true;
	default:
		return combine(evaluation, op->atom);
	}
}

static bool evaluate(struct evaluation *evaluation, struct rule rule, uint64_t *value)
{
	const struct rules *rules = evaluation->rules;

	if (rule.kind != RULE_EXPRESSION || rule.first + rule.count > rules->operation_count)
		return false;
	evaluation->depth = 0;
	for (size_t i = 0; i < rule.count; i++)
		if (!apply(evaluation, &rules->operations[rule.first + i]))
			return false;
	if (!evaluation->depth)
		return false;
	*value = evaluation->stack[evaluation->depth - 1];
	return true;
}

// What a register held in the caller. STEP_OUTERMOST if the rules call it undefined.
static enum step restore(struct evaluation *evaluation, int number, uint64_t *value)
{
	struct rule rule = evaluation->rules->registers[number];

	if (rule.kind == RULE_UNDEFINED)
		return STEP_OUTERMOST;
	if (rule.kind == RULE_UNCHANGED) {
		*value = evaluation->frame->registers[number];
		return evaluation->frame->known & BIT(number) ? STEP_TAKEN : STEP_FAILED;
	}
	if (!evaluate(evaluation, rule, value))
		return STEP_FAILED;

	unsigned last = evaluation->rules->operations[rule.first + rule.count - 1].atom;
	bool is_address = last != DW_OP_stack_value && last != DW_OP_regx;
	const struct user_thread *thread = evaluation->thread;

	return !is_address || thread->read(thread->context, *value, value) ? STEP_TAKEN
									   : STEP_FAILED;
}

static enum step step_by_rules(const struct user_thread *thread, const struct rules *rules,
			       const struct frame *frame, struct frame *caller)
{
	struct evaluation evaluation = { .thread = thread, .frame = frame, .rules = rules };

	caller->is_interrupted = rules->is_signal_frame;
	if (rules->return_register >= REGISTER_COUNT ||
	    !evaluate(&evaluation, rules->frame_address, &evaluation.cfa))
		return STEP_FAILED;
	for (int number = 0; number < REGISTER_COUNT; number++) {
		// A signal's frame holds every register.
		if (!caller->is_interrupted && !(CALLEE_SAVED & BIT(number)))
			continue;

		enum step step = restore(&evaluation, number, &caller->registers[number]);

		// libdw's defaults for x86-64 leave rbx undefined, though a function must keep it.
		if (step == STEP_OUTERMOST && frame->known & BIT(number))
			caller->registers[number] = frame->registers[number];
		else if (step != STEP_TAKEN)
			continue;
		caller->known |= BIT(number);
	}
	if (!caller->is_interrupted || !(caller->known & BIT(STACK_POINTER)))
		caller->registers[STACK_POINTER] = evaluation.cfa;
	caller->known |= BIT(STACK_POINTER);
	return restore(&evaluation, rules->return_register, &caller->pc);
}

static enum step step_by_frame_pointer(const struct user_thread *thread, const struct frame *frame,
				       struct frame *caller)
{
	uint64_t record = frame->registers[FRAME_POINTER];

	if (!(frame->known & BIT(FRAME_POINTER)))
		return STEP_FAILED;
	if (!record)
		return STEP_OUTERMOST;
	if (record < frame->registers[STACK_POINTER] || record % sizeof(record) ||
	    !thread->read(thread->context, record, &caller->registers[FRAME_POINTER]) ||
	    !thread->read(thread->context, record + sizeof(record), &caller->pc))
		return STEP_FAILED;
	caller->registers[STACK_POINTER] = record + 2 * sizeof(record);
	caller->known = BIT(FRAME_POINTER) | BIT(STACK_POINTER);
	return STEP_TAKEN;
}

// glibc ends their rules before the system call, as they would be wrong in the child.
static bool is_in_clone(const struct frame *frame, const struct place *place)
{
	return frame->is_interrupted && name_matches(place->frame.name, strlen(place->frame.name),
						     "clone$ clone3$ __clone$ __clone3$");
}

static enum step step_from_leaf(UNUSED const struct user_thread *thread, const struct frame *frame,
				struct frame *caller)
{
	*caller = *frame;
	caller->is_interrupted = false;
#ifdef __x86_64__
	caller->registers[STACK_POINTER] += sizeof(caller->pc);
	return thread->read(thread->context, frame->registers[STACK_POINTER], &caller->pc)
		       ? STEP_TAKEN
		       : STEP_FAILED;
#else
	caller->pc = frame->registers[LINK_REGISTER];
	return STEP_TAKEN;
#endif
}

static enum step step_out(const struct user_thread *thread, const struct place *place,
			  const struct frame *frame, struct frame *caller)
{
	if (place->rules)
		return step_by_rules(thread, place->rules, frame, caller);
	return is_in_clone(frame, place) ? step_from_leaf(thread, frame, caller)
					 : step_by_frame_pointer(thread, frame, caller);
}

size_t symbols_unwind(struct symbols *symbols, const struct user_thread *thread,
		      struct user_frame *names, size_t limit)
{
	struct frame frame = {
		.pc = thread->registers[PC_IN_PT_REGS],
		.is_interrupted = true,
		.known = UINT32_MAX,
	};
	struct place place;
	size_t count = 0;

	symbols_begin_stack(symbols);
	for (int number = 0; number < REGISTER_COUNT; number++)
		frame.registers[number] = thread->registers[PLACE_IN_PT_REGS(number)];
	// A return address lies after its call, which may be the last instruction of a function.
	while (count + 1 < limit &&
	       symbols_locate(symbols, thread->pid, frame.pc - !frame.is_interrupted, &place)) {
		struct frame caller = { 0 };
		enum step step = step_out(thread, &place, &frame, &caller);

		names[count++] = place.frame;
		caller.pc &= ADDRESS_MASK;
		if (step == STEP_OUTERMOST || (step == STEP_TAKEN && !caller.pc))
			return count;
		if (step == STEP_FAILED)
			break;
		frame = caller;
	}
	names[count++] = (struct user_frame){ FRAME_TRUNCATED, "" };
	return count;
}
