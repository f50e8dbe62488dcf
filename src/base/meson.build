# SPDX-License-Identifier: GPL-2.0-or-later
cc.has_header('uthash.h', required: true)

sources += files(
  'alloc.c',
  'cpuset.c',
  'error.c',
  'heap_limit.c',
  'intern.c',
  'library.c',
  'text_file.c',
  'outfile.c',
  'patterns.c',
  'permute.c',
  'privilege.c',
  'radix.c',
  'safepath.c',
  'write.c',
)
