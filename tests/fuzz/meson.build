# ./run links them with libFuzzer. Other builds only compile them.
fuzz_targets = static_library('fuzz', 'bridges.c', 'chain.c', 'main.c', 'rules.c', 'trace.c',
  include_directories: includes,
)
if '-fsanitize=fuzzer-no-link' in get_option('c_args')
  executable('fuzzer',
    link_whole: fuzz_targets,
    link_with: [helper_parts, runner_parts],
    link_args: ['-fsanitize=fuzzer', '-Wl,--wrap=exit'],
  )
endif
