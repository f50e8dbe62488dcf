# SPDX-License-Identifier: GPL-2.0-or-later
test('base', executable('test-base', 'base.c', dependencies: harness))
test('outfile', executable('test-outfile', 'outfile.c', dependencies: harness,
  link_args: '-Wl,--wrap=renameat'))
test('radix', executable('test-radix', 'radix.c', dependencies: harness))
