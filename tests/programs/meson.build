# Programs for the shell tests to start. The tests compile the other sources here themselves.
plain = ['b_sanitize=none']
dl = cc.find_library('dl')
test_programs = [
  executable('show', 'show.c', c_args: '-fPIC', pie: true, override_options: plain),
  executable('static-show', 'show.c', link_args: '-static', override_options: plain),
  executable('outside', 'outside.c', link_args: '-static', override_options: plain),
  executable('via', 'via.c', dependencies: [dl, dependency('threads')], link_args: '-Wl,-z,now',
    override_options: plain),
  executable('count-signals', 'count_signals.c', override_options: plain),
  executable('stress', 'stress.c', dependencies: dependency('threads'), override_options: plain),
  executable('threads', 'threads.c', dependencies: dependency('threads'), override_options: plain),
  shared_library('mark', 'mark.c', dependencies: dl, override_options: plain),
]
