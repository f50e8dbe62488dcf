// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/recording/block.h"

#include <stdlib.h>
#include <zlib.h>

#define COMPRESSION_LEVEL 1
// Columns repeat only what is near. A table this small packs them as well, and a fifth faster.
#define COLUMN_HASH_BITS 10
#define CHECKSUM_SIZE 4

// Offsets in a block's header.
enum {
	AT_TYPE = 0,
	AT_SEQUENCE = 4,
	AT_PACKED_SIZE = 8,
	AT_UNPACKED_SIZE = 12,
	AT_CHECKSUM = 16
};

// Both kinds of header end with the checksum of what comes before.
static void seal(uint8_t *header, size_t size)
{
	store_le32(header + size - CHECKSUM_SIZE, crc32(0, header, size - CHECKSUM_SIZE));
}

static bool is_sealed(const uint8_t *header, size_t size)
{
	return load_le32(header + size - CHECKSUM_SIZE) == crc32(0, header, size - CHECKSUM_SIZE);
}

void block_pack_file_header(uint8_t header[FILE_HEADER_SIZE], unsigned major, unsigned minor)
{
	memcpy(header, RECORDING_MAGIC, RECORDING_MAGIC_SIZE);
	store_le32(header + RECORDING_MAGIC_SIZE, major | minor << 16);
	seal(header, FILE_HEADER_SIZE);
}

// Compresses up to `end`, and closes zstd's own block there. Only memory can run out.
static void compress_part(struct block_packer *packer, ZSTD_outBuffer *out, ZSTD_inBuffer *in,
			  size_t end, ZSTD_EndDirective directive)
{
	size_t unwritten;

	in->size = end;
	do {
		vector_grow(&packer->bytes, out->pos + ZSTD_compressBound(end - in->pos));
		out->dst = packer->bytes.items;
		out->size = packer->bytes.count;
		unwritten = ZSTD_compressStream2(packer->zstd, out, in, directive);
		if (ZSTD_isError(unwritten))
			out_of_memory();
	} while (unwritten);
}

// Texts, such as stacks, come before the first break.
static bool is_mostly_columns(const struct payload *payload)
{
	return payload->breaks.count && payload->breaks.items[0] < payload->bytes.count / 8;
}

size_t block_pack(struct block_packer *packer, uint32_t type, uint32_t sequence,
		  const struct payload *payload)
{
	ZSTD_inBuffer in = { .src = payload->bytes.items };
	ZSTD_outBuffer out = { .pos = BLOCK_HEADER_SIZE };

	if (!packer->zstd)
		packer->zstd = ZSTD_createCCtx();
	if (!packer->zstd)
		out_of_memory();
	ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_hashLog,
			       is_mostly_columns(payload) ? COLUMN_HASH_BITS : 0);
	ZSTD_CCtx_setPledgedSrcSize(packer->zstd, payload->bytes.count);
	vector_each (end, &payload->breaks)
		compress_part(packer, &out, &in, *end, ZSTD_e_flush);
	compress_part(packer, &out, &in, payload->bytes.count, ZSTD_e_end);

	uint8_t *header = packer->bytes.items;
	size_t packed_size = out.pos - BLOCK_HEADER_SIZE;

	store_le32(header + AT_TYPE, type);
	store_le32(header + AT_SEQUENCE, sequence);
	store_le32(header + AT_PACKED_SIZE, packed_size);
	store_le32(header + AT_UNPACKED_SIZE, payload->bytes.count);
	store_le32(header + AT_CHECKSUM, crc32(0, header + BLOCK_HEADER_SIZE, packed_size));
	seal(header, BLOCK_HEADER_SIZE);
	return out.pos;
}

void block_renumber(struct block_packer *packer, uint32_t sequence, const uint8_t *block,
		    size_t size)
{
	vector_grow(&packer->bytes, size);
	memcpy(packer->bytes.items, block, size);
	store_le32(packer->bytes.items + AT_SEQUENCE, sequence);
	seal(packer->bytes.items, BLOCK_HEADER_SIZE);
}

void block_packer_release(struct block_packer *packer)
{
	ZSTD_freeCCtx(packer->zstd);
	free(packer->bytes.items);
}

static int read_header(struct block_reader *reader, uint8_t *header, size_t size,
		       struct error *error)
{
	ssize_t got = input_read(reader->input, header, size, error);

	reader->offset = reader->next_offset;
	reader->next_offset += size;
	if (got <= 0)
		return got ? got : BLOCK_ABSENT;
	if ((size_t)got < size)
		return BLOCK_CUT;
	return is_sealed(header, size) ? BLOCK_WHOLE : BLOCK_DAMAGED;
}

int block_read_file_header(struct block_reader *reader, unsigned *major, unsigned *minor,
			   struct error *error)
{
	uint8_t header[FILE_HEADER_SIZE] = { 0 };
	int result = read_header(reader, header, sizeof(header), error);
	uint32_t version = load_le32(header + RECORDING_MAGIC_SIZE);

	*major = version & 0xffff;
	*minor = version >> 16;
	return result;
}

int block_read(struct block_reader *reader, uint32_t *type, struct error *error)
{
	uint8_t header[BLOCK_HEADER_SIZE];
	int result = read_header(reader, header, sizeof(header), error);

	if (result != BLOCK_WHOLE)
		return result;
	*type = load_le32(header + AT_TYPE);
	reader->packed_size = load_le32(header + AT_PACKED_SIZE);
	reader->unpacked_size = load_le32(header + AT_UNPACKED_SIZE);
	if (load_le32(header + AT_SEQUENCE) != reader->sequence++ || !reader->packed_size ||
	    reader->packed_size > BLOCK_SIZE_LIMIT || reader->unpacked_size > BLOCK_SIZE_LIMIT)
		return BLOCK_DAMAGED;
	vector_grow(&reader->packed, reader->packed_size);
	reader->next_offset += reader->packed_size;

	ssize_t got = input_read(reader->input, reader->packed.items, reader->packed_size, error);

	if (got != (ssize_t)reader->packed_size)
		return got < 0 ? got : BLOCK_CUT;
	if (load_le32(header + AT_CHECKSUM) != crc32(0, reader->packed.items, reader->packed_size))
		return BLOCK_DAMAGED;
	return BLOCK_WHOLE;
}

struct payload_cursor block_unpack(struct block_reader *reader)
{
	if (!reader->zstd)
		reader->zstd = ZSTD_createDCtx();
	if (!reader->zstd)
		out_of_memory();
	vector_grow(&reader->unpacked, reader->unpacked_size + 1);

	size_t size =
		ZSTD_decompressDCtx(reader->zstd, reader->unpacked.items, reader->unpacked_size,
				    reader->packed.items, reader->packed_size);

	if (size != reader->unpacked_size)
		return (struct payload_cursor){ .bad = true };
	return (struct payload_cursor){ .at = reader->unpacked.items, .left = size };
}

void block_reader_release(struct block_reader *reader)
{
	ZSTD_freeDCtx(reader->zstd);
	free(reader->packed.items);
	free(reader->unpacked.items);
}
