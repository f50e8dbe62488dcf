# SPDX-License-Identifier: GPL-2.0-or-later
wrap = '-Wl,--wrap=@0@'
fuzz_wraps = []
foreach name : ['is_of_running_kernel', 'local_formats_load', 'read_isolated', 'refuse_call',
                'sandbox_call', 'totals_audit']
  fuzz_wraps += wrap.format(name)
endforeach

fuzz_targets = declare_dependency(
  link_whole: static_library('fuzz-targets', 'calls.c', 'ctf.c', 'options.c',
    'program.c', 'recording.c', 'targets.c',
    include_directories: test_includes, dependencies: core),
  link_with: cli,
  link_args: fuzz_wraps,
  include_directories: test_includes,
  dependencies: core,
)

# It links only in the build that `make fuzz` sets up.
fuzzer_links = ['-fsanitize=fuzzer']
foreach name : ['free', 'limit_heap_growth', 'run_isolated', 'tep_parse_event',
                'tep_parse_header_page', 'xcalloc']
  fuzzer_links += wrap.format(name)
endforeach
executable('fuzzer', 'libfuzzer.c', 'libraries.c', 'tables.c',
  dependencies: fuzz_targets, link_args: fuzzer_links, build_by_default: false)

test('fuzz-replay', executable('test-fuzz-replay', 'replay.c', dependencies: [fuzz_targets, harness]),
  workdir: meson.current_source_dir(),
  env: { 'LSAN_OPTIONS': 'suppressions=leaks.txt:print_suppressions=0' }, timeout: 600)
