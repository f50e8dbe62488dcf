# SPDX-License-Identifier: GPL-2.0-or-later
foreach name : ['damage', 'dialects', 'expected', 'forms', 'partial', 'reasons', 'wakers']
  test('import-' + name, find_program(name + '.sh'),
    protocol: 'tap', env: test_environment, depends: alltime, timeout: 300)
endforeach

foreach name : ['hints', 'states', 'tracepoints']
  test('import-' + name, executable('test-import-' + name, name + '.c', dependencies: harness))
endforeach
