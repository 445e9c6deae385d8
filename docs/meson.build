install_subdir(meson.current_source_dir(), exclude_files: 'meson.build',
  install_dir: get_option('datadir') / 'doc/envprop')
# --help names it, also in the build folder.
configure_file(input: 'guide.rst', output: 'guide.rst', copy: true)

rst2man = find_program('rst2man', 'rst2man.py', required: false)
if not rst2man.found()
  warning('the manual pages are left out; they need rst2man, from Python docutils')
  subdir_done()
endif

foreach page : ['envprop-run.1', 'envprop-trace.1', 'envprop.conf.5', 'envprop.7']
  custom_target(page,
    input: page + '.rst',
    output: page,
    command: [rst2man, '--halt=warning', '@INPUT@', '@OUTPUT@'],
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[-1],
  )
endforeach
