base = declare_dependency(
  link_with: static_library(
    'base',
    'clock.c',
    'cpus.c',
    'error.c',
    'printing.c',
    'scheduling.c',
    'signals.c',
    'small_file.c',
    'staged_file.c',
    'statistics.c',
    'text.c',
    include_directories: root,
    dependencies: [glib, hwloc, math, threads],
  ),
  include_directories: root,
  dependencies: [glib, math],
)
