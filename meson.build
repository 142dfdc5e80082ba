project(
  'pirate',
  'c',
  version: '1.0.0',
  license: 'BSD-2-Clause',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'warning_level=3', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DPIRATE_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wshadow',
    '-Wformat=2',
    '-Wstrict-prototypes',
    '-Wmissing-prototypes',
    '-Wfloat-conversion',
    '-Wvla',
    '-Wundef',
    '-Wno-missing-field-initializers',
  ),
  language: 'c',
)

glib = dependency('glib-2.0', version: '>=2.68', include_type: 'system')
protobuf_c = dependency('libprotobuf-c')
hwloc = dependency('hwloc', version: '>=2.4')
jansson = dependency('jansson')
sqlite = dependency('sqlite3')
zlib = dependency('zlib')
csv = cc.find_library('csv', has_headers: 'csv.h')
threads = dependency('threads')
pfm = cc.find_library('pfm', has_headers: 'perfmon/pfmlib_perf_event.h')
math = cc.find_library('m')
cairo = dependency('cairo', required: get_option('cairo'), include_type: 'system')
elfutils = dependency('libdw', required: get_option('elfutils'))
iberty = cc.find_library(
  'iberty',
  has_headers: 'libiberty/demangle.h',
  required: get_option('libiberty'),
)
cunit = dependency('cunit', required: get_option('tests'))

add_project_arguments(
  '-DHAVE_CAIRO=@0@'.format(cairo.found().to_int()),
  '-DHAVE_LIBIBERTY=@0@'.format(iberty.found().to_int()),
  '-DHAVE_ELFUTILS=@0@'.format(elfutils.found().to_int()),
  language: 'c',
)

root = include_directories('.')
subdir('base')
subdir('proto')
subdir('target')
subdir('analysis')
subdir('pirate')
install_man('docs/pirate.1')
if cunit.found()
  subdir('tests')
endif

summary(
  {
    'PNG and PDF': cairo.found(),
    'symbols': elfutils.found(),
    'demangling': iberty.found(),
    'tests': cunit.found(),
  },
  bool_yn: true,
)
