// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/perf/chains.h"

#include "base/cleanup.h"
#include "base/text_file.h"
#include "config.h"
#include "source/import/stacks.h"
#include "source/perf/local_formats.h"
#include "source/perf/translator.h"
#include "source/perf/user_frames.h"

// It ends a record's pieces.
struct record_end {
	uint32_t type;
	uint16_t misc;
	bool swap;
};

// Only a sample of time can stand for running time.
static bool samples_time(const struct attribute *attribute)
{
	if (attribute->type == PERF_TYPE_SOFTWARE)
		return attribute->config == PERF_COUNT_SW_CPU_CLOCK ||
		       attribute->config == PERF_COUNT_SW_TASK_CLOCK;
	// A hybrid CPU's kind of core is in the upper half.
	return attribute->type == PERF_TYPE_HARDWARE &&
	       (uint32_t)attribute->config == PERF_COUNT_HW_CPU_CYCLES;
}

static bool is_needed(struct perf_header *header, const struct perf_record *record,
		      struct sample *sample)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return sample_parse(&header->attributes, &record->body, sample) &&
		       (samples_time(sample->attribute) ||
			(sample->attribute->use == USE_ALL &&
			 sample->attribute->sample_type & PERF_SAMPLE_CALLCHAIN));
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return HAVE_LIBDW && trailer_parse(&header->attributes, record->body, sample);
	default:
		return false;
	}
}

void perf_chains_queue(struct perf_queue *queue, struct perf_header *header,
		       const struct perf_record *record)
{
	struct record_end end = { record->type, record->misc, record->body.swap };
	struct sample sample;

	if (!is_needed(header, record, &sample) || sample.time > TIME_LIMIT)
		return;
	for (struct cursor rest = record->body; rest.left;) {
		struct cursor piece = cursor_take(&rest, MIN(rest.left, ITEM_PAYLOAD_LIMIT));

		perf_queue_add(queue, sample.time, piece.at, piece.left)->kind = ITEM_RECORD_PIECE;
	}
	perf_queue_add(queue, sample.time, &end, sizeof(end))->kind = ITEM_RECORD_END;
}

static void seek_kallsyms(struct perf_chains *chains)
{
	const struct perf_header *header = chains->header;
	const char *id = perf_header_build_id(header, "[kernel.kallsyms]");

	chains->sought_kallsyms = true;
	if (is_of_running_kernel(header)) {
		kallsyms_read(&chains->kallsyms, read_text_file("/proc/kallsyms"), true);
	} else if (id && header->kernel_address) {
		// perf's copy may be from another boot, with the kernel and its modules elsewhere.
		AUTO_FREE char *path = xasprintf("%s/.debug/.build-id/%.2s/%s/kallsyms",
						 getenv("HOME") ?: "", id, id + 2);

		kallsyms_read(&chains->kallsyms, read_text_file(path), false);
		chains->kernel_shift = chains->kallsyms.text_start - header->kernel_address;
	}
	if (chains->kallsyms.text_start)
		return;
	kallsyms_release(&chains->kallsyms);
	source_warn(
		chains->input->source,
		"The call chains of %s need the names of its kernel's functions, which are not to be had here. Read it as root where it was recorded, or read what perf script prints there.",
		chains->input->name);
}

static void add_kernel_frame(struct perf_chains *chains, uint64_t address)
{
	if (!chains->sought_kallsyms)
		seek_kallsyms(chains);
	import_kernel_frame(
		chains->importer,
		text_of(kallsyms_find(&chains->kallsyms, address + chains->kernel_shift)));
}

static struct symbols *symbols_of(struct perf_chains *chains)
{
	if (HAVE_LIBDW && !chains->symbols)
		chains->symbols = user_frames_create(chains->input, chains->header);
	return chains->symbols;
}

static void miss_libdw(struct perf_chains *chains)
{
	if (!chains->missed_libdw)
		source_warn(
			chains->input->source,
			"The call chains of %s show only the kernel: the rest needs libdw, and this build is without it.",
			chains->input->name);
	chains->missed_libdw = true;
}

// False if the chain should end here.
static bool add_frame(struct perf_chains *chains, const struct sample *sample, uint64_t context,
		      uint64_t address)
{
	if (context == PERF_CONTEXT_KERNEL)
		add_kernel_frame(chains, address);
	else if (HAVE_LIBDW && context == PERF_CONTEXT_USER)
		return user_frames_add(symbols_of(chains), chains->importer, sample->pid, address);
	else if (context == PERF_CONTEXT_USER)
		miss_libdw(chains);
	return true;
}

static void add_chain(struct perf_chains *chains, const struct sample *sample, struct cursor chain)
{
	// After a context's first address come return addresses, each of which lies after its call.
	for (uint64_t context = 0, back = 0; chain.left;) {
		uint64_t address = cursor_64(&chain);

		if (address >= PERF_CONTEXT_MAX)
			context = address;
		else if (!add_frame(chains, sample, context, address - back))
			return;
		back = address < PERF_CONTEXT_MAX;
	}
}

static void take_sample(struct perf_chains *chains, const struct perf_record *record)
{
	struct sample sample;
	struct sample_stack stack;

	if (!sample_parse(&chains->header->attributes, &record->body, &sample))
		return;
	sample_parse_stack(sample.attribute, record->body, &stack);

	struct stack_owner owner = { sample.cpu, sample.time,
				     .is_sample = samples_time(sample.attribute),
				     .period = stack.period };
	unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	if (!import_stack_begin(chains->importer, &owner))
		return;
	if (sample.attribute->sample_type & PERF_SAMPLE_CALLCHAIN)
		add_chain(chains, &sample, stack.chain);
	else if (mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_USER)
		add_frame(chains, &sample,
			  mode == PERF_RECORD_MISC_USER ? PERF_CONTEXT_USER : PERF_CONTEXT_KERNEL,
			  stack.address);
	if (HAVE_LIBDW && stack.memory.left)
		user_frames_unwind(symbols_of(chains), chains->importer, chains->header, &sample,
				   &stack);
	else if (stack.memory.left)
		miss_libdw(chains);
	import_stack_end(chains->importer);
}

void perf_chains_take(struct perf_chains *chains, const struct item *item)
{
	size_t size = chains->pieces.count;

	if (item->kind == ITEM_RECORD_PIECE) {
		vector_grow(&chains->pieces, size + item->size);
		memcpy(chains->pieces.items + size, item->payload, item->size);
		return;
	}

	const struct record_end *end = (const struct record_end *)item->payload;
	struct perf_record record = { end->type,
				      end->misc,
				      { chains->pieces.items, size, end->swap } };

	if (record.type == PERF_RECORD_SAMPLE)
		take_sample(chains, &record);
	else if (HAVE_LIBDW)
		user_frames_note(symbols_of(chains), &record);
	chains->pieces.count = 0;
}

void perf_chains_release(struct perf_chains *chains)
{
	free(chains->pieces.items);
	kallsyms_release(&chains->kallsyms);
	if (HAVE_LIBDW)
		symbols_destroy(chains->symbols);
}
