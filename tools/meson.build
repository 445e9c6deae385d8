configure_file(output: 'configured.h', configuration: {
  'ENVPROP_VERSION': '"@0@"'.format(meson.project_version()),
  'BIN_FOLDER': '"@0@"'.format(get_option('bindir')),
  'LIB_FOLDER': '"@0@"'.format(get_option('libdir')),
  'LIBEXEC_FOLDER': '"@0@"'.format(get_option('libexecdir')),
  'SYSCONF_FOLDER': '"@0@"'.format(get_option('sysconfdir')),
  'DATA_FOLDER': '"@0@"'.format(get_option('datadir')),
})

common_parts = static_library('common', core_sources, system_sources,
  'common/allocation.c',
  'common/call.c',
  'common/describe.c',
  'common/io.c',
  'common/memory.c',
  'common/message.c',
  'common/unique.c',
  'common/words.c',
  include_directories: includes,
)

helper_main = files('hop/main.c')
helper_parts = static_library('hop',
  'hop/bridges.c',
  'hop/carry.c',
  'hop/launch.c',
  'hop/rules.c',
  'hop/ssh/bridge.c',
  'hop/ssh/call.c',
  'hop/ssh/feed.c',
  'hop/ssh/hosts.c',
  'hop/ssh/script.c',
  include_directories: includes,
  link_with: common_parts,
)

runner_main = files('run/main.c')
runner_parts = static_library('run',
  'run/compile.c',
  'run/config.c',
  'run/installation.c',
  'run/options.c',
  'run/preloads.c',
  'run/request.c',
  'run/rules.c',
  'run/textfile.c',
  include_directories: includes,
  dependencies: dependency('libconfig'),
  link_with: common_parts,
)
