support = declare_dependency(
  link_with: static_library(
    'support',
    'support/simulated_probes.c',
    'support/simulation.c',
    dependencies: program,
  ),
  dependencies: program,
)
check = declare_dependency(
  link_with: static_library(
    'check',
    'support/check.c',
    'support/hosts.c',
    dependencies: [program, cunit],
  ),
  dependencies: [support, cunit],
)
simulate = executable('simulate', 'support/simulate.c', dependencies: support)
list_sites = executable('list-sites', 'support/list_sites.c', dependencies: support)

# It stands for the user's own program, which has no sanitizer.
subject = executable(
  'subject',
  'targets/subject.c',
  include_directories: root,
  dependencies: [threads, cc.find_library('dl', required: false)],
  c_args: '-fno-sanitize=all',
  override_options: 'b_sanitize=none',
)

# For the benchmarks.
foreach name : ['disguised', 'hot_data', 'mixed_heap', 'self_timing']
  executable(
    name.replace('_', '-'),
    'targets' / name + '.c',
    '../target/bench/workloads.c',
    include_directories: root,
    dependencies: threads,
  )
endforeach

# Run in the emulated machine by tests/pmu/run.sh.
executable('pmu-counters', 'pmu/counters.c', dependencies: check)

foreach name : ['figures', 'logs', 'names', 'options', 'stream']
  source = 'fuzz' / name + '.c'
  if get_option('fuzzers')
    executable('fuzz-' + name, source, dependencies: program, link_args: '-fsanitize=fuzzer')
  else
    static_library('fuzz-' + name, source, dependencies: program)
  endif
endforeach

settings = environment(
  {
    'PIRATE_BUILD': meson.project_build_root(),
    'PIRATE_SANITIZER': get_option('b_sanitize'),
    'PIRATE_CAIRO': cairo.found().to_string(),
    'PIRATE_LIBIBERTY': iberty.found().to_string(),
    'PIRATE_ELFUTILS': elfutils.found().to_string(),
    'LSAN_OPTIONS': 'suppressions=' + meson.current_source_dir() / 'leaks.supp:print_suppressions=0',
    'TSAN_OPTIONS': 'halt_on_error=1',
  },
)

units = [
  'assessment',
  'children',
  'compare',
  'curve',
  'data',
  'figures',
  'gates',
  'helper',
  'interruptions',
  'logs',
  'machine',
  'miss_curve',
  'names',
  'next_step',
  'pace',
  'pirates',
  'probing',
  'progress',
  'response',
  'rounds',
  'scan',
  'settling',
  'sharing',
  'stream',
  'units',
  'working_set',
]
foreach name : units
  unit = executable('test-' + name, 'unit' / name + '.c', dependencies: check)
  test(name, unit, env: settings, suite: name == 'pirates' ? ['unit', 'threads'] : 'unit', timeout: 600)
endforeach

# These put fakes in the place of what their subject calls.
faked = {
  'change_rounds': ['processes_time'],
  'driver': ['monotonic_ns', 'rig_add_bandits', 'run_hook', 'run_once', 'user_agrees'],
  'sweep': [
    'monotonic_ns',
    'sampler_begin',
    'sampler_end',
    'sampler_follow',
    'sampler_frame',
    'sampler_keep_up',
    'sampler_rotate',
    'sampler_time_core',
    'waiter_sleep',
  ],
}
foreach name, functions : faked
  wrapped = '-Wl,--wrap=' + ',--wrap='.join(functions)
  unit = executable('test-' + name, 'unit' / name + '.c', dependencies: check, link_args: wrapped)
  test(name, unit, env: settings, suite: 'unit')
endforeach

python = find_program('python3', native: true)
offline = ['compare', 'export', 'layers', 'manual', 'misses', 'outside', 'placement', 'plot', 'profiles', 'real_recordings', 'report', 'words']
live = [
  'allocations',
  'attach',
  'faults',
  'figures',
  'harm',
  'machines',
  'names',
  'occupancy',
  'programs',
  'record',
  'runs',
  'scan',
  'services',
  'sharing',
  'stat',
  'work',
]
foreach name : offline + live
  test(
    'cli-' + name,
    python,
    args: ['-B', files('cli' / 'test_' + name + '.py'), '-v'],
    depends: [pirate, pirate_bench, coz_preload, allocations_preload, list_sites, simulate, subject],
    env: settings,
    suite: name in live ? ['cli', 'threads'] : 'cli',
    is_parallel: name not in live,
    timeout: 900,
  )
endforeach
