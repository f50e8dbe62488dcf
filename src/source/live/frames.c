// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/frames.h"

#include <stdlib.h>
#include <sys/uio.h>

#define USER_FRAME_LIMIT 256

_Static_assert(STACK_REGISTER_COUNT == USER_REGISTER_COUNT, "registers pass through");

#ifdef __x86_64__
#define SP_IN_PT_REGS 19
#else
#define SP_IN_PT_REGS 31
#endif

static struct stack_page *add_page(struct frames *frames)
{
	// Not zeroed: only `size` bytes of it are read.
	if (frames->pages.count == frames->pages.capacity)
		return vector_add(&frames->pages);
	return &frames->pages.items[frames->pages.count++];
}

void frames_keep_page(struct frames *frames, const struct stack_page *page)
{
	memcpy(add_page(frames), page, offsetof(struct stack_page, bytes) + page->size);
}

void frames_fetch_pages(struct frames *frames, const struct stack *stack)
{
	for (uint64_t address = stack->registers[SP_IN_PT_REGS];
	     stack->pid && address < stack->end;) {
		struct stack_page *page = add_page(frames);
		uint64_t next = MIN((address | (STACK_PAGE_SIZE - 1)) + 1, stack->end);
		struct iovec here = { page->bytes, next - address };
		// NOLINTNEXTLINE(performance-no-int-to-ptr)
		struct iovec there = { (void *)address, next - address };
		ssize_t got = process_vm_readv(stack->pid, &here, 1, &there, 1, 0);

		page->id = stack->id;
		page->address = address;
		page->size = MAX(got, 0);
		address = next;
	}
}

struct reading {
	const struct frames *frames;
	uint64_t id;
};

static bool read_word(void *context, uint64_t address, uint64_t *word)
{
	const struct reading *reading = context;

	vector_each (page, &reading->frames->pages) {
		uint64_t offset = address - page->address;

		if (page->id == reading->id && offset < page->size &&
		    page->size - offset >= sizeof(*word)) {
			memcpy(word, page->bytes + offset, sizeof(*word));
			return true;
		}
	}
	return false;
}

static char *take_text(struct frames *frames)
{
	const char *text = stack_text_take(&frames->text);

	return text ? xstrdup(text) : NULL;
}

char *frames_of_user(struct frames *frames, const struct stack *stack)
{
	struct reading reading = { frames, stack->id };
	struct user_thread thread = { stack->pid, .read = read_word, &reading };
	struct user_frame names[USER_FRAME_LIMIT];

	memcpy(thread.registers, stack->registers, sizeof(thread.registers));

	size_t count = symbols_unwind(frames->symbols, &thread, names, USER_FRAME_LIMIT);

	for (const struct user_frame *frame = names; frame < names + count; frame++)
		stack_text_add(&frames->text, frame->name, strlen(frame->name),
			       frame_mark_of_file(frame->file, strlen(frame->file)));
	return take_text(frames);
}

char *frames_of_kernel(struct frames *frames, const struct stack *stack, bool *in_interrupt)
{
	*in_interrupt = false;
	for (size_t i = 0; i < MIN(stack->kernel_frames, KERNEL_FRAME_LIMIT) && !*in_interrupt;
	     i++) {
		// A return address lies after its call, which may end its function.
		const char *name = calls_function_name(frames->calls, stack->kernel[i] - (i > 0))
					   ?: FRAME_UNKNOWN;

		stack_text_add_kernel(&frames->text, name, strlen(name));
		*in_interrupt =
			stack->role == ROLE_WAKER && frame_begins_interrupt(name, strlen(name));
	}
	if (stack->kernel_frames >= KERNEL_FRAME_LIMIT && !*in_interrupt)
		stack_text_add_kernel(&frames->text, FRAME_TRUNCATED, strlen(FRAME_TRUNCATED));
	return take_text(frames);
}

size_t frames_drop_pages_of(struct frames *frames, const struct stack *stack)
{
	size_t kept = 0, bytes = 0;

	// Those that stay belong to stacks that other CPUs are still writing.
	vector_each (page, &frames->pages) {
		if (page->id == stack->id)
			bytes += page->size;
		else
			memmove(&frames->pages.items[kept++], page, sizeof(*page));
	}
	frames->pages.count = kept;
	return bytes;
}

void frames_drop_pages(struct frames *frames)
{
	frames->pages.count = 0;
}

void frames_release(struct frames *frames)
{
	free(frames->pages.items);
	stack_text_release(&frames->text);
}
