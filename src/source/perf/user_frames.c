// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/perf/user_frames.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <time.h>

#include "base/cleanup.h"
#include "source/import/stacks.h"

#define FRAME_LIMIT 256
#define MISC_MMAP_BUILD_ID BIT(14)

// By perf's numbers for registers.
#ifdef __x86_64__
#define ARCHITECTURE "x86_64"
#define NONE USER_REGISTER_COUNT
#define STACK_POINTER 7
static const uint8_t place_in_pt_regs[] = { 10, 5,    11,   12,   13,   14,   4,    19,
					    16, NONE, NONE, NONE, NONE, NONE, NONE, NONE,
					    9,  8,    7,    6,    3,    2,    1,    0 };
#define PLACE_IN_PT_REGS(number) \
	((number) < sizeof(place_in_pt_regs) ? place_in_pt_regs[number] : NONE)
#else
#define ARCHITECTURE "aarch64"
#define STACK_POINTER 31
#define PLACE_IN_PT_REGS(number) (number)
#endif

// In a pipe, perf inject puts a build id after the mapping, just before the first sample in it.
static const char *find_build_id(const void *header, const char *path)
{
	return perf_header_build_id(header, path);
}

struct symbols *user_frames_create(const struct input *input, const struct perf_header *header)
{
	struct stat status;
	bool is_dated = input->path && !stat(input->path, &status) && status.st_mtime > 0;

	return symbols_create(&(struct symbols_options){
		.recorded_by = is_dated ? status.st_mtime : time(NULL),
		.find_build_id = find_build_id,
		.context = header,
	});
}

static void note_mapping(struct symbols *symbols, const struct perf_record *record)
{
	struct cursor body = record->body;
	pid_t pid = (pid_t)cursor_32(&body);
	struct code_mapping mapping = { 0 };
	AUTO_FREE char *build_id = NULL;

	cursor_32(&body); // the tid
	mapping.start = cursor_64(&body);
	mapping.end = mapping.start + cursor_64(&body);
	mapping.offset = cursor_64(&body);
	if (record->type == PERF_RECORD_MMAP2) {
		struct cursor identity = cursor_take(&body, 3 * sizeof(uint64_t));

		if (record->misc & MISC_MMAP_BUILD_ID) {
			size_t size = cursor_8(&identity);

			build_id = perf_build_id_text(cursor_from(identity, 3), size);
		} else {
			mapping.device = cursor_64(&identity);
			mapping.inode = cursor_64(&identity);
			mapping.generation = cursor_64(&identity);
		}
		cursor_64(&body); // protection and flags
	}
	mapping.path = cursor_string(&body);
	mapping.build_id = build_id;
	if (!body.overrun && pid > 0 && !(record->misc & PERF_RECORD_MISC_MMAP_DATA))
		symbols_map(symbols, pid, &mapping);
}

void user_frames_note(struct symbols *symbols, const struct perf_record *record)
{
	struct cursor body = record->body;
	pid_t pid = (pid_t)cursor_32(&body), parent = (pid_t)cursor_32(&body);

	switch (record->type) {
	case PERF_RECORD_COMM:
		if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
			symbols_exec(symbols, pid);
		break;
	case PERF_RECORD_FORK:
		// perf makes up forks for the processes that it finds, and lists their mappings.
		if (pid != parent && !(record->misc & PERF_RECORD_MISC_FORK_EXEC))
			symbols_fork(symbols, parent, pid);
		break;
	case PERF_RECORD_EXIT:
		if (pid == (pid_t)cursor_32(&body))
			symbols_exit(symbols, pid);
		break;
	default:
		note_mapping(symbols, record);
	}
}

bool user_frames_add(struct symbols *symbols, struct importer *importer, pid_t pid,
		     uint64_t address)
{
	struct user_frame frame = symbols_name(symbols, pid, address);

	import_user_frame(importer, text_of(frame.name), text_of(frame.file));
	return strcmp(frame.name, FRAME_TRUNCATED) != 0;
}

struct dump {
	struct cursor memory;
	uint64_t start;
};

static bool read_word(void *context, uint64_t address, uint64_t *word)
{
	const struct dump *dump = context;
	struct cursor at = cursor_from(dump->memory, address - dump->start);

	*word = cursor_64(&at);
	return !at.overrun;
}

void user_frames_unwind(struct symbols *symbols, struct importer *importer,
			const struct perf_header *header, const struct sample *sample,
			const struct sample_stack *stack)
{
	struct cursor registers = stack->registers;
	struct dump dump = { stack->memory };
	struct user_thread thread = { sample->pid, .read = read_word, &dump };
	struct user_frame frames[FRAME_LIMIT];

	if (!registers.left || !header->architecture ||
	    strcmp(header->architecture, ARCHITECTURE) != 0)
		return;
	for (unsigned number = 0; number < 64; number++) {
		if (!(sample->attribute->user_registers >> number & 1))
			continue;

		uint64_t value = cursor_64(&registers);

		if (number == STACK_POINTER)
			dump.start = value;
		if (PLACE_IN_PT_REGS(number) < USER_REGISTER_COUNT)
			thread.registers[PLACE_IN_PT_REGS(number)] = value;
	}

	size_t count = symbols_unwind(symbols, &thread, frames, FRAME_LIMIT);

	for (size_t i = 0; i < count; i++)
		import_user_frame(importer, text_of(frames[i].name), text_of(frames[i].file));
}
