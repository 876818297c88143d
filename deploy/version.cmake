# Writes version.h. It runs in every build, and changes the file only when the commit has changed.
if(NOT COMMIT)
  execute_process(COMMAND git -C ${SOURCE} describe --always --abbrev=12 --exclude=* OUTPUT_VARIABLE COMMIT
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT COMMIT)
  set(COMMIT "unknown commit")
endif()
configure_file(${SOURCE}/server/version.h.in ${OUTPUT} @ONLY)
