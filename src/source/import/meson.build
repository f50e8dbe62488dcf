# SPDX-License-Identifier: GPL-2.0-or-later
sources += files(
  'causes.c',
  'commands.c',
  'contexts.c',
  'coverage.c',
  'describe.c',
  'encodings.c',
  'finish.c',
  'import.c',
  'lives.c',
  'reasons.c',
  'record.c',
  'stacks.c',
  'states.c',
  'survey.c',
  'tracepoints.c',
  'translate.c',
)
