// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/made_program.h"

#include <dwarf.h>
#include <elf.h>
#include <fcntl.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/macros.h"
#include "harness.h"

#ifdef __x86_64__
#define MACHINE EM_X86_64
#else
#define MACHINE EM_AARCH64
#endif

#define SECTION_NAMES "\0.eh_frame\0.gnu_debuglink"
#define NOTES 64

enum {
	NONE,
	NAMES,
	STRINGS,
	SYMBOLS,
	FRAMES,
	LINK,
	FIRST_NOTE
};

struct layout {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	Elf64_Shdr sections[FIRST_NOTE + NOTES];
	Elf64_Sym symbols[2];
	struct {
		uint32_t common_size, zero;
		uint8_t common[8];
		uint32_t size, back;
		uint64_t start, length;
		uint8_t instructions[32];
	} frames;
	char names[32], link[64], strings[2048];
};

#define SECTION(type, field, ...)                                               \
	{                                                                       \
		.sh_type = (type), .sh_offset = offsetof(struct layout, field), \
		.sh_size = sizeof(((struct layout *)0)->field), __VA_ARGS__     \
	}

void write_program(const char *path, const struct made_program *program)
{
	struct layout file = {
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
			    .e_type = ET_DYN,
			    .e_machine = MACHINE,
			    .e_version = EV_CURRENT,
			    .e_phoff = offsetof(struct layout, segment),
			    .e_shoff = offsetof(struct layout, sections),
			    .e_phentsize = sizeof(Elf64_Phdr),
			    .e_phnum = 1,
			    .e_shentsize = sizeof(Elf64_Shdr),
			    .e_shnum = FIRST_NOTE + (program->note_size ? NOTES : 0),
			    .e_shstrndx = NAMES },
		.segment = { .p_type = PT_LOAD, .p_filesz = MADE_CODE_SIZE },
		.sections = {
			[NAMES] = SECTION(SHT_STRTAB, names),
			[STRINGS] = SECTION(SHT_STRTAB, strings),
			[SYMBOLS] = SECTION(SHT_SYMTAB, symbols, .sh_link = STRINGS),
			[FRAMES] = SECTION(SHT_PROGBITS, frames, .sh_name = 1),
			[LINK] = SECTION(SHT_PROGBITS, link, .sh_name = sizeof("\0.eh_frame")),
		},
		.symbols[1] = { .st_info = STT_FUNC, .st_shndx = FRAMES, .st_size = MADE_CODE_SIZE },
		// Version 1, no augmentation, factors of 1, and the return address in register 16.
		.frames = { .common_size = 12,
			    .common = { 1, 0, 1, 1, 16, DW_CFA_def_cfa, 7, 8 },
			    .size = 52,
			    .back = 20,
			    .length = MADE_CODE_SIZE },
		.names = SECTION_NAMES,
	};
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);

	memcpy(file.frames.instructions, program->instructions, sizeof(program->instructions));
	snprintf(file.strings, sizeof(file.strings), "%s", program->function ?: "");
	snprintf(file.link, sizeof(file.link), "%s", program->debug_link ?: "");
	if (program->strings_size)
		file.sections[STRINGS].sh_size = program->strings_size;
	for (int i = 0; i < NOTES; i++)
		file.sections[FIRST_NOTE + i] = (Elf64_Shdr){ .sh_type = SHT_NOTE,
							      .sh_offset = sizeof(file),
							      .sh_size = program->note_size };
	ck_assert_int_eq(write(fd, &file, sizeof(file)), sizeof(file));
	ck_assert(!ftruncate(fd, sizeof(file) + program->note_size + program->strings_size));
}
