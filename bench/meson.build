executable('race', 'race.c')
executable('timer', 'timer.c')
executable('generate-trace', 'generate_trace.c', include_directories: includes,
  link_with: common_parts)
executable('ask-often', 'ask_often.c')
