# SPDX-License-Identifier: GPL-2.0-or-later
sqlite = dependency('sqlite3', required: get_option('sqlite'))
config.set10('HAVE_SQLITE', sqlite.found())
libraries += [sqlite, dependency('threads')]

sources += files(
  'export.c',
  'folded.c',
  'perfetto/events.c',
  'perfetto/inferred.c',
  'perfetto/perfetto.c',
  'sqlite/sqlite.c',
)
if sqlite.found()
  sources += files('sqlite/database.c')
endif

subdir('html')
