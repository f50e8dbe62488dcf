# SPDX-License-Identifier: GPL-2.0-or-later
libdw = dependency('libdw', required: get_option('libdw'))
libiberty = cc.find_library('iberty', has_headers: 'libiberty/demangle.h',
                            required: get_option('libdw'))
have_stacks = libdw.found() and libiberty.found()
config.set10('HAVE_LIBDW', have_stacks)

if have_stacks
  sources += files(
    'confine.c',
    'files.c',
    'image.c',
    'jit.c',
    'processes.c',
    'reader.c',
    'sandbox.c',
    'store.c',
    'table.c',
    'unwind.c',
  )
  libraries += [libdw, dependency('libelf'), dependency('libseccomp'), libiberty]
endif
