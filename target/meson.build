target = declare_dependency(
  link_with: static_library(
    'target',
    'helper/entering.c',
    'helper/helper.c',
    'helper/holdings.c',
    'helper/refusal.c',
    'helper/registers.c',
    'helper/timing_code.c',
    'helper/tracee.c',
    'helper/transfers.c',
    'memory/jvm.c',
    'memory/open_files.c',
    'memory/memory_files.c',
    'memory/pieces.c',
    'memory/survey.c',
    'process/claim.c',
    'process/side_command.c',
    'process/restorer.c',
    'process/input.c',
    'process/supervisor.c',
    'process/undo_log.c',
    'process/mappings.c',
    'process/procfs.c',
    'process/reaper.c',
    'process/sockets.c',
    'process/streams.c',
    'process/target.c',
    'process/tree.c',
    'progress.c',
    'symbols/debug_info.c',
    'symbols/demangle.c',
    'symbols/elf_symbols.c',
    'symbols/object_file.c',
    'symbols/perf_map.c',
    'symbols/symbols.c',
    'symbols/unwind_table.c',
    include_directories: root,
    dependencies: [base, elfutils, iberty],
  ),
  include_directories: root,
  dependencies: base,
)

# It is loaded into other people's programs, which have no sanitizer runtime.
coz_preload = shared_module(
  'pirate-coz',
  'coz_preload.c',
  include_directories: root,
  c_args: '-fno-sanitize=all',
  override_options: 'b_sanitize=none',
  install: true,
  install_dir: get_option('libdir') / 'pirate',
)

# With an unwinder of its own: the program's may hold a lock while it calls malloc.
allocations_preload = shared_library(
  'pirate-allocations',
  'preload/allocator.c',
  'preload/blocks.c',
  'preload/c_functions.c',
  'preload/jemalloc.c',
  'preload/operators.c',
  'preload/sampling.c',
  'preload/stacks.c',
  include_directories: root,
  dependencies: [math, cc.find_library('dl', required: false)],
  c_args: ['-fno-sanitize=all', '-fexceptions'],
  link_args: ['-static-libgcc', '-Wl,-z,now'],
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'optimization=2'],
  install: true,
  install_dir: get_option('libdir') / 'pirate',
)

pirate_bench = executable(
  'pirate-bench',
  'bench/main.c',
  'bench/workloads.c',
  include_directories: root,
  dependencies: [threads, math],
  install: true,
)

install_headers('include/pirate.h')
import('pkgconfig').generate(
  name: 'pirate',
  description: 'Progress points, regions and marks for pirate (header only)',
  version: meson.project_version(),
  install_dir: get_option('datadir') / 'pkgconfig',
)
