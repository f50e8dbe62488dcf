// SPDX-License-Identifier: GPL-2.0-or-later
// The input is a traced process's program. Stacks are unwound and named from all over its code.
#include <sys/stat.h>

#include "config.h"
#include "fuzz/fuzz.h"
#include "symbols/sandbox.h"
#include "symbols/symbols.h"

#if HAVE_LIBDW

#define PID 1
#define START 0x10000
#define CODE_SIZE 2048
#define STEP 8

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the linker's name
__typeof__(sandbox_call) __wrap_sandbox_call;

// In this process, where the fuzzer and the sanitizers see what the reader does.
int __wrap_sandbox_call(struct sandbox *sandbox, const struct sandbox_call *call)
{
	uint64_t reply[SANDBOX_MESSAGE_LIMIT / sizeof(uint64_t)];
	size_t size = sandbox->serve(call->request, call->fd, reply);

	if (size > call->reply_size)
		found_fault("a reply is too long");
	memcpy(memset(call->reply, 0, call->reply_size), reply, size);
	return 0;
}
// NOLINTEND(*-reserved-identifier,cert-dcl*)

// Every word of the stack leads back into the code.
static bool read_word(UNUSED void *context, uint64_t address, uint64_t *word)
{
	*word = START + address * 3 % CODE_SIZE;
	return address - START < 2 * CODE_SIZE;
}

static void unwind_everywhere(const struct code_mapping *mapping)
{
	struct symbols *symbols =
		symbols_create(&(struct symbols_options){ .recorded_by = INT64_MAX });

	symbols_map(symbols, PID, mapping);
	for (uint64_t address = START; address < START + CODE_SIZE; address += STEP) {
		struct user_thread thread = { PID, .read = read_word };
		struct user_frame frames[4];

		for (size_t i = 0; i < USER_REGISTER_COUNT; i++)
			thread.registers[i] = address;
		for (size_t left = symbols_unwind(symbols, &thread, frames, ARRAY_SIZE(frames));
		     left--;)
			if (!frames[left].name || !frames[left].file)
				found_fault("a frame lacks its name or its file");
	}
	symbols_destroy(symbols);
}

void fuzz_program(const uint8_t *data, size_t size)
{
	AUTO_FREE char *path = file_in_folder("program", data, size);
	struct stat status;

	if (!stat(path, &status))
		unwind_everywhere(&(struct code_mapping){ START, START + size,
							  .inode = status.st_ino, .path = path });
}

#endif
