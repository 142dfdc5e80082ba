schema = custom_target(
  input: 'pirate.proto',
  output: ['pirate.pb-c.c', 'pirate.pb-c.h'],
  command: [
    find_program('protoc-c', 'protoc', native: true),
    '--c_out=@OUTDIR@',
    '--proto_path=@CURRENT_SOURCE_DIR@',
    '@INPUT@',
  ],
)
install_data('pirate.proto', install_dir: get_option('datadir') / 'pirate')

proto = declare_dependency(
  link_with: static_library(
    'proto',
    schema,
    'arena.c',
    'command_line.c',
    'condition.c',
    'plain_decoder.c',
    'probes.c',
    'reader.c',
    'stream.c',
    'writer.c',
    include_directories: root,
    dependencies: [base, protobuf_c, math],
  ),
  sources: schema[1],
  include_directories: root,
  dependencies: [base, protobuf_c],
)
