# SPDX-License-Identifier: GPL-2.0-or-later
sqlite = dependency('sqlite3', required: get_option('sqlite'))
config.set10('HAVE_SQLITE', sqlite.found())
libraries += sqlite

sources += files(
  'export.c',
  'folded.c',
  'perfetto/events.c',
  'perfetto/inferred.c',
  'perfetto/perfetto.c',
  'sqlite.c',
)

subdir('html')
