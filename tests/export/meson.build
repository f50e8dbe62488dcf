# SPDX-License-Identifier: GPL-2.0-or-later
test('export', find_program('export.sh'),
  protocol: 'tap',
  env: test_environment,
  depends: [alltime, simulate],
  timeout: 300,
)
test('export-perfetto', find_program('perfetto.sh'),
  protocol: 'tap',
  env: test_environment,
  depends: [alltime, simulate],
)
