// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/stacks/glossary.h"

#include "base/cleanup.h"
#include "source/stack_text.h"
#include "view/groups.h"
#include "view/names.h"

#define SYSCALL_LIMIT 4096

#define TIMER_FRAMES "hrtimer_interrupt __hrtimer_run_queues hrtimer_wakeup call_timer_fn"
#define TIMER_HANDLERS "local_timer$ arch_timer timer$ TIMER$ HRTIMER$ Timer"
#define DEVICE_SOFTIRQS "NET_RX$ NET_TX$ BLOCK IRQ_POLL$ TASKLET$ HI$"
// The other hardirqs that have names are those of devices.
#define PROCESSOR_HANDLERS                                                                  \
	"reschedule$ call_function irq_work$ x86_platform_ipi$ spurious_apic$ error_apic$ " \
	"thermal_apic$ threshold_apic$ deferred_error_apic$ NMI$ IPI ipi$ Rescheduling "    \
	"Function IRQ CPU"

uint32_t glossary_adopt(struct glossary *glossary, char *text)
{
	AUTO_FREE char *owned = text;

	return owned ? intern_string(&glossary->words, owned) : STRING_NONE;
}

// For a source that does not name system calls.
static uint32_t syscall_in_frames(struct glossary *glossary, const struct frame_list *list)
{
	for (size_t i = list->kernel_count; i--;) {
		const struct frame_name *frame = &list->names.items[i];

		if (!frame_matches(
			    frame,
			    "__x64_sys_ __ia32_sys_ __arm64_sys_ __do_sys_ __se_sys_ ksys_read$ ksys_write$"))
			continue;

		const char *name = strstr(frame->text, "sys_") + strlen("sys_");

		return intern_bytes(&glossary->words, name, frame->text + frame->length - name);
	}
	return STRING_NONE;
}

static struct stack_words read_stack(struct glossary *glossary, const char *stack)
{
	struct frame_list *list = &glossary->scratch;

	frame_list_read(list, stack);

	const struct frame_name *outermost =
		list->kernel_count ? &list->names.items[list->kernel_count - 1] : NULL;

	return (struct stack_words){
		.plain = glossary_adopt(glossary, frames_plain(stack)),
		.caller = glossary_adopt(glossary, frames_caller(list)),
		.user_brief = glossary_adopt(glossary, frames_user_brief(list)),
		.kernel_brief = glossary_adopt(glossary, frames_kernel_brief(list)),
		.syscall = syscall_in_frames(glossary, list),
		.reason = reason_of_frames(list),
		.is_read = true,
		.has_kernel_frames = outermost,
		.releases_lock = frames_release_lock(list),
		.is_interrupt =
			outermost && frame_begins_interrupt(outermost->text, outermost->length),
		.is_timer = frames_have_in_kernel(list, TIMER_FRAMES),
	};
}

struct stack_words glossary_stack(struct glossary *glossary, const struct books *books,
				  uint32_t frames)
{
	vector_grow(&glossary->stacks, frames + 1);
	if (frames && !glossary->stacks.items[frames].is_read)
		glossary->stacks.items[frames] = read_stack(glossary, text_of(books, frames));
	return glossary->stacks.items[frames];
}

static uint32_t syscall_word(struct glossary *glossary, const struct books *books, int32_t syscall)
{
	if (syscall < 0 || syscall >= SYSCALL_LIMIT)
		return STRING_NONE;
	vector_grow(&glossary->syscalls, syscall + 1);

	uint32_t *word = &glossary->syscalls.items[syscall];

	if (!*word)
		*word = glossary_adopt(glossary, syscall_name(books->source, syscall)
							 ?: xasprintf("%d", syscall));
	return *word;
}

static enum waker_kind kind_of_waker(const struct books *books, uint32_t waker,
				     const struct stack_words *stack)
{
	if (waker == WAKER_NONE_YET)
		return WAKER_NOT_YET;
	if (stack->is_timer)
		return WAKER_TIMER;
	// A source without interrupts names the thread that one cut into.
	if (actor_is_row(waker)) {
		if (stack->is_interrupt || waker == ROW_IDLE)
			return WAKER_INTERRUPT;
		return waker == ROW_NOBODY ? WAKER_UNKNOWN : WAKER_THREAD;
	}

	const char *name = actor_name(books, waker);
	size_t length = name ? strlen(name) : 0;

	if (!name)
		return WAKER_INTERRUPT;
	if (name_matches(name, length, TIMER_HANDLERS))
		return WAKER_TIMER;
	if (waker & ACTOR_SOFTIRQ ? name_matches(name, length, DEVICE_SOFTIRQS)
				  : !name_matches(name, length, PROCESSOR_HANDLERS))
		return WAKER_DEVICE;
	return WAKER_INTERRUPT;
}

struct block_words glossary_block(struct glossary *glossary, const struct books *books,
				  const struct way_key *key)
{
	struct stack_words own = glossary_stack(glossary, books, key->frames);
	struct stack_words waker = glossary_stack(glossary, books, key->waker_frames);
	int32_t syscall = books->knows & KNOWS_SYSCALLS ? key->syscall : SYSCALL_UNKNOWN;
	struct block_words words = {
		.syscall = syscall_word(glossary, books, syscall) ?: own.syscall,
		.waker_kind = kind_of_waker(books, key->waker, &waker),
	};
	struct block_evidence evidence = {
		.kind = key->kind,
		.thread = &books->threads.items[key->row],
		.waker =
			words.waker_kind == WAKER_THREAD ? &books->threads.items[key->waker] : NULL,
		.syscall = syscall,
		.syscall_name = glossary_text(glossary, words.syscall),
		.by_syscall = reason_of_syscall(glossary_text(glossary, words.syscall)),
	};
	enum reason without_stacks = reason_of_block(&evidence);

	evidence.by_frames = own.reason;
	evidence.has_kernel_frames = own.has_kernel_frames;
	evidence.waker_releases_lock = waker.releases_lock;
	words.reason = reason_of_block(&evidence);
	words.stack_decides = words.reason != without_stacks;
	return words;
}

void glossary_release(struct glossary *glossary)
{
	intern_release(&glossary->words);
	free(glossary->stacks.items);
	free(glossary->syscalls.items);
	frame_list_release(&glossary->scratch);
}
