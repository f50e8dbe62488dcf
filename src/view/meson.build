# SPDX-License-Identifier: GPL-2.0-or-later
libraries += dependency('libseccomp') # for the names of system calls

sources += files(
  'cost.c',
  'counts.c',
  'events.c',
  'groups.c',
  'hindsight.c',
  'info.c',
  'names.c',
  'related.c',
  'report.c',
  'roles.c',
  'selection.c',
  'stall.c',
  'table.c',
  'threads.c',
  'totals.c',
  'units.c',
  'view.c',
  'watch.c',
)

subdir('cpus')
subdir('latency')
subdir('metrics')
subdir('path')
subdir('stacks')
subdir('noise')
subdir('summary')
subdir('switches')
subdir('top')
