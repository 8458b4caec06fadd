find_package(Python3 REQUIRED COMPONENTS Interpreter)

# gridlock_nvcc(OUTPUT SOURCE [FLAG...]): builds OUTPUT, in the current build folder, with the plain nvcc command that a
# user would type. A FLAG may be an object that was built so. Some target must depend on OUTPUT.
function(gridlock_nvcc output source)
  cmake_path(ABSOLUTE_PATH source NORMALIZE)
  set(objects ${ARGN})
  list(FILTER objects INCLUDE REGEX "\\.o$")
  add_custom_command(OUTPUT ${output}
                     COMMAND ${GRIDLOCK_NVCC} -w ${ARGN} ${source} -o ${output} -MD -MF ${output}.d
                     DEPENDS ${source} ${objects} DEPFILE ${output}.d VERBATIM)
endfunction()

# gridlock_run_test(NAME LABEL PROGRAM ARG...): one run under gridlock. The arguments are those of check_run.py.
function(gridlock_run_test name label program)
  add_test(NAME "${name}" COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tests/programs/check_run.py
                                  $<TARGET_FILE:gridlock> ${CMAKE_CURRENT_BINARY_DIR}/${program} ${ARGN})
  set_tests_properties("${name}" PROPERTIES LABELS ${label} TIMEOUT 120
                                            ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/test-cache)
endfunction()
