# SPDX-License-Identifier: GPL-2.0-or-later
libbpf = dependency('libbpf', version: '>=1.1')
clang = find_program('clang')
bpftool = find_program('bpftool', '/usr/sbin/bpftool')

bpf_arch = {'x86_64': 'x86', 'aarch64': 'arm64'}.get(host_machine.cpu_family(), '')
if bpf_arch == ''
  error('alltime runs on x86-64 and arm64')
endif

bpf_flags = [
  '-target', 'bpf', '-mcpu=v3', '-O2', '-g', '-std=gnu11', '-Wall', '-Wextra',
  '-D__TARGET_ARCH_' + bpf_arch,
  '-I' + meson.project_source_root() / 'src',
  '-idirafter', libbpf.get_variable('includedir'),
  '-ffile-prefix-map=' + meson.project_source_root() + '=.',
] + (get_option('werror') ? ['-Werror'] : [])

capture_compiled = custom_target(
  input: 'capture.bpf.c',
  output: 'capture.compiled.o',
  depfile: 'capture.d',
  command: [clang, bpf_flags, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
)
# Linking drops the DWARF, which would otherwise be embedded.
capture_object = custom_target(
  input: capture_compiled,
  output: 'capture.bpf.o',
  command: [bpftool, 'gen', 'object', '@OUTPUT@', '@INPUT@'],
)
sources += custom_target(
  input: capture_object,
  output: 'capture.skel.h',
  command: [bpftool, 'gen', 'skeleton', '@INPUT@'],
  capture: true,
)

sources += files(
  'accounting.c',
  'accounts.c',
  'advice.c',
  'audit.c',
  'bpf_capture.c',
  'calibrate.c',
  'calls.c',
  'cgroups.c',
  'command.c',
  'counters.c',
  'drain.c',
  'features.c',
  'follow.c',
  'hardware.c',
  'identities.c',
  'isolation.c',
  'lane_order.c',
  'linger.c',
  'live.c',
  'perf_ring.c',
  'persona.c',
  'probe.c',
  'punctual.c',
  'quotas.c',
  'stopwatch.c',
  'target.c',
  'thread_table.c',
  'threads.c',
  'translate.c',
)
if have_stacks
  sources += files('frames.c', 'mappings.c', 'samplers.c', 'stacks.c')
endif
libraries += [libbpf, dependency('threads')]
subdir('unprivileged')
