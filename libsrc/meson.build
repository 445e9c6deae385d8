core_sources = files(
  'base/arena.c',
  'plan/view.c',
  'plan/edit.c',
  'plan/ranks.c',
  'base/glob.c',
  'base/items.c',
  'record/parent.c',
  'base/list.c',
  'plan/plan.c',
  'launchers/launchers.c',
  'record/record.c',
  'base/siphash.c',
  'base/special.c',
  'plan/state.c',
  'base/text.c',
  'plan/decision.c',
)

system_sources = files(
  'base/inspect.c',
  'base/limit.c',
  'base/say.c',
  'base/search.c',
  'record/tracefile.c',
)

preload_sources = files(
  'preload/arrival.c',
  'preload/builtins.c',
  'preload/depart.c',
  'preload/exec.c',
  'preload/next.c',
  'preload/scratch.c',
  'preload/self.c',
  'preload/shell.c',
  'preload/slurm.c',
  'preload/spawn.c',
  'preload/symbols.c',
  'preload/trace.c',
)
preload_exports = files('preload/exports.map')

# No loop may become a call into libc, and a hook must survive the NULL that libc's headers forbid.
preload_c_args = ['-ffreestanding', '-fno-delete-null-pointer-checks', '-U_FORTIFY_SOURCE',
  '-ffunction-sections'] + cc.get_supported_arguments('-fno-tree-loop-distribute-patterns')
if host_machine.cpu_family() == 'aarch64'
  preload_c_args += cc.get_supported_arguments('-mno-outline-atomics')
endif
# valgrind 3.19 gives up on a process that has clang's DWARF 5 in it.
preload_c_args += cc.get_supported_arguments('-fdebug-default-version=4')
# Its code runs once in each process, from a cold cache, so dense beats aligned.
preload_c_args += cc.get_supported_arguments('-fno-align-functions', '-fno-align-jumps',
  '-fno-align-loops', '-fno-tree-vectorize')

# Bound at load, since lazy binding needs kilobytes of stack in a hook. RELRO would add 2% to each
# exec and guard nothing: the hooks call through pointers that they find later (preload/next.c).
preload_link_args = [
  '-nostartfiles',
  '-Wl,-z,initfirst,-z,now,-z,norelro,-z,noseparate-code,--gc-sections',
  '-Wl,--version-script=' + meson.current_source_dir() / 'preload/exports.map',
]
