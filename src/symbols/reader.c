// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/reader.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <sys/auxv.h>
#include <zlib.h>

#include "base/cleanup.h"
#include "base/hash.h"

#define TABLE_SIZE_LIMIT (1 << 30)
#define CHECKSUM_SIZE_LIMIT (1 << 30)
#define EPILOGUE_ROWS 12

_Static_assert(MAX(sizeof(struct outline), sizeof(struct finding)) <= SANDBOX_MESSAGE_LIMIT,
	       "replies fit");

struct program {
	UT_hash_handle hh;
	uint64_t number;
	Elf *elf, *debug_elf;
	void *memory; // the vDSO's copy
	Dwarf_CFI *cfi;
	struct symbol_table functions;
};

static struct program *programs;

// Of aliases, the public name: a global one, with the fewest underscores, and then the shortest.
static uint64_t rank_of(const GElf_Sym *symbol, const char *name)
{
	uint64_t is_public = GELF_ST_BIND(symbol->st_info) != STB_LOCAL;

	return is_public << 32 | (0xff - MIN(strspn(name, "_"), 0xff)) << 16 |
	       (0xffff - strnlen(name, 0xffff));
}

// libelf reads a section whole, and a sparse or compressed one can claim any size.
static bool is_readable(Elf_Scn *section)
{
	GElf_Shdr header;

	return gelf_getshdr(section, &header) && header.sh_size <= TABLE_SIZE_LIMIT &&
	       !(header.sh_flags & SHF_COMPRESSED);
}

static void add_functions(struct program *program, Elf *elf)
{
	GElf_Shdr header;
	GElf_Sym symbol;
	unsigned types_read = 0; // a file has at most one table of each

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) ||
		    types_read & BIT(header.sh_type) || !is_readable(section) ||
		    !is_readable(elf_getscn(elf, header.sh_link)))
			continue;
		types_read |= BIT(header.sh_type);

		Elf_Data *data = elf_getdata(section, NULL);

		for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
			int type = GELF_ST_TYPE(symbol.st_info);
			const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);

			if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbol.st_size &&
			    symbol.st_shndx != SHN_UNDEF && name && *name)
				*vector_add(&program->functions.symbols) = (struct symbol){
					.address = symbol.st_value,
					.size = symbol.st_size,
					.name = name,
					.rank = rank_of(&symbol, name),
				};
		}
	}
}

static bool has_checksum(int fd, uint32_t expected)
{
	Bytef bytes[16384];
	uLong checksum = 0;
	ssize_t got = -1;

	for (off_t at = 0;
	     at <= CHECKSUM_SIZE_LIMIT && (got = pread(fd, bytes, sizeof(bytes), at)) > 0;
	     at += got)
		checksum = crc32(checksum, bytes, got);
	return !got && checksum == expected;
}

static bool have_same_build(Elf *one, Elf *other, int other_fd)
{
	const void *ids[2];
	ssize_t size = dwelf_elf_gnu_build_id(one, &ids[0]);

	if (size > 0)
		return size == dwelf_elf_gnu_build_id(other, &ids[1]) &&
		       !memcmp(ids[0], ids[1], size);

	GElf_Word checksum;

	return dwelf_elf_gnu_debuglink(one, &checksum) && has_checksum(other_fd, checksum);
}

static bool add_debug_file(struct program *program, int fd)
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);

	if (elf_kind(elf) != ELF_K_ELF || !have_same_build(program->elf, elf, fd)) {
		elf_end(elf);
		return false;
	}
	add_functions(program, elf);
	elf_cntl(elf, ELF_C_FDDONE);
	program->debug_elf = elf;
	return true;
}

static Elf *open_vdso(struct program *program)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return NULL;

	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;

	program->memory = memcpy(xcalloc(1, size), header, size);
	return elf_memory(program->memory, size);
}

static void draw_outline(Elf *elf, struct outline *outline)
{
	const uint8_t *id;
	ssize_t size = dwelf_elf_gnu_build_id(elf, (const void **)&id);
	GElf_Word checksum;
	const char *link = dwelf_elf_gnu_debuglink(elf, &checksum);
	GElf_Phdr segment;

	for (ssize_t i = 0; size >= 2 && size <= BUILD_ID_LIMIT && i < size; i++)
		sprintf(outline->build_id + 2 * i, "%02x", id[i]);
	snprintf(outline->debug_link, sizeof(outline->debug_link), "%s", link ?: "");
	for (int i = 0; outline->segment_count < SEGMENT_LIMIT && gelf_getphdr(elf, i, &segment);
	     i++)
		if (segment.p_type == PT_LOAD)
			outline->segments[outline->segment_count++] =
				(struct segment){ segment.p_offset, segment.p_filesz,
						  segment.p_vaddr };
}

// Files are read, not mapped: their owner could cut them short under us.
static size_t open_program(uint64_t number, int fd, struct outline *outline)
{
	struct program *program = xcalloc(1, sizeof(*program));

	program->number = number;
	HASH_ADD(hh, programs, number, sizeof(number), program);
	elf_version(EV_CURRENT);
	program->elf = fd < 0 ? open_vdso(program) : elf_begin(fd, ELF_C_READ, NULL);
	if (elf_kind(program->elf) != ELF_K_ELF || gelf_getclass(program->elf) != ELFCLASS64)
		return 0;
	*outline = (struct outline){ 0 };
	draw_outline(program->elf, outline);
	program->cfi = dwarf_getcfi_elf(program->elf);
	add_functions(program, program->elf);
	elf_cntl(program->elf, ELF_C_FDDONE);
	return offsetof(struct outline, segments) + outline->segment_count * sizeof(struct segment);
}

static void close_program(struct program *program)
{
	HASH_DEL(programs, program);
	symbol_table_release(&program->functions);
	if (program->cfi)
		dwarf_cfi_end(program->cfi);
	elf_end(program->debug_elf);
	elf_end(program->elf);
	free(program->memory);
	free(program);
}

static struct rule add_expression(struct rules *rules, const Dwarf_Op *ops, size_t count)
{
	struct rule rule = { RULE_EXPRESSION, rules->operation_count, count };

	if (!count || count > (size_t)OPERATION_LIMIT - rule.first)
		return (struct rule){ RULE_UNKNOWN };
	for (const Dwarf_Op *op = ops; op < ops + count; op++)
		rules->operations[rules->operation_count++] =
			(struct operation){ op->number, (int32_t)op->number2, op->atom };
	return rule;
}

static struct rule add_register(struct rules *rules, Dwarf_Frame *frame, int number)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &ops, &count))
		return (struct rule){ RULE_UNKNOWN };
	if (!count)
		return (struct rule){ ops ? RULE_UNDEFINED : RULE_UNCHANGED };
	return add_expression(rules, ops, count);
}

// After DW_CFA_restore_state, libdw gives the start of the rules that were remembered. Ends are
// right.
static uint64_t true_start(Dwarf_CFI *cfi, Dwarf_Addr start, uint64_t address)
{
	for (int row = 0; row < EPILOGUE_ROWS && start < address; row++) {
		AUTO_FREE Dwarf_Frame *frame = NULL;
		Dwarf_Addr end = 0;

		if (dwarf_cfi_addrframe(cfi, start, &frame))
			break;
		dwarf_frame_info(frame, NULL, &end, NULL);
		if (end > address)
			return start;
		start = end;
	}
	return address;
}

static void find_rules(const struct program *program, uint64_t address, struct finding *finding)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	struct rules *rules = (struct rules *)finding->bytes;
	Dwarf_Addr start = 0, end = 0;
	bool is_signal_frame = false;
	Dwarf_Op *ops;
	size_t count;

	if (!program->cfi)
		return;
	if (dwarf_cfi_addrframe(program->cfi, address, &frame)) {
		finding->extent = (struct extent){ address, address };
		return;
	}

	int return_register = dwarf_frame_info(frame, &start, &end, &is_signal_frame);

	finding->extent.first =
		true_start(program->cfi, MAX(start, finding->extent.first), address);
	finding->extent.last = MIN(finding->extent.last, end - 1);
	*rules = (struct rules){ is_signal_frame, MIN((unsigned)return_register, REGISTER_COUNT) };
	if (!dwarf_frame_cfa(frame, &ops, &count))
		rules->frame_address = add_expression(rules, ops, count);
	for (int number = 0; number < REGISTER_COUNT; number++)
		if (is_signal_frame || CALLEE_SAVED & BIT(number) || number == return_register)
			rules->registers[number] = add_register(rules, frame, number);
	finding->rules_size = sizeof(*rules) + rules->operation_count * sizeof(struct operation);
}

static size_t look_up(struct program *program, uint64_t address, struct finding *finding)
{
	const char *name = symbol_table_find(&program->functions, address, &finding->extent) ?: "";
	size_t length = strnlen(name, NAME_LIMIT);

	finding->rules_size = 0;
	find_rules(program, address, finding);
	memcpy(finding->bytes + finding->rules_size, name, length);
	return offsetof(struct finding, bytes) + finding->rules_size + length;
}

size_t reader_serve(const void *message, int fd, void *reply)
{
	const struct request *request = message;
	struct program *program;

	if (request->kind == REQUEST_OPEN)
		return open_program(request->program, fd, reply);
	HASH_FIND(hh, programs, &request->program, sizeof(request->program), program);
	if (!program)
		return 0;
	switch (request->kind) {
	case REQUEST_ADD_DEBUG_FILE:
		*(uint8_t *)reply = add_debug_file(program, fd);
		return 1;
	case REQUEST_LOOK_UP:
		return look_up(program, request->address, reply);
	default:
		close_program(program);
		return 0;
	}
}
