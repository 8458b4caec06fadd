# find_package(gridlock) gives the executable target gridlock::gridlock, and:
#
#   gridlock_add_test(NAME name COMMAND program [argument...] [GPUS gpu...] [EXPLORE] [OPTIONS option...]
#                     [WORKING_DIRECTORY folder])
#
# It adds the test NAME/GPU for each GPU, with the label "gridlock". Without GPUS it is NAME/default, on the GPU of
# gridlock.toml or else an H100. The program may be a target.
# A test fails on a hang or a finding, if the program fails, and if no kernel ran.

if(NOT TARGET gridlock::gridlock)
  add_executable(gridlock::gridlock IMPORTED GLOBAL)
  get_filename_component(_gridlock_program "${CMAKE_CURRENT_LIST_DIR}/../../../bin/gridlock" ABSOLUTE)
  set_target_properties(gridlock::gridlock PROPERTIES IMPORTED_LOCATION "${_gridlock_program}")
  unset(_gridlock_program)
endif()

function(gridlock_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 test "EXPLORE" "NAME;WORKING_DIRECTORY" "COMMAND;GPUS;OPTIONS")
  if(DEFINED test_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "gridlock_add_test does not know: ${test_UNPARSED_ARGUMENTS}")
  elseif(NOT DEFINED test_NAME OR NOT DEFINED test_COMMAND)
    message(FATAL_ERROR "gridlock_add_test needs a NAME and a COMMAND")
  endif()
  if(NOT DEFINED test_GPUS)
    set(test_GPUS default)
  endif()
  if(NOT DEFINED test_WORKING_DIRECTORY)
    set(test_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  endif()
  set(verb run --require-kernel)
  if(test_EXPLORE)
    set(verb explore)
  endif()

  # List commands would drop the escapes that keep an argument with a semicolon in one piece.
  list(GET test_COMMAND 0 program)
  if(TARGET "${program}")
    string(LENGTH "${program}" length)
    string(SUBSTRING "${test_COMMAND}" ${length} -1 arguments)
    set(test_COMMAND "$<TARGET_FILE:${program}>${arguments}")
  endif()

  # The build folder need not be below the project's gridlock.toml.
  if(EXISTS "${PROJECT_SOURCE_DIR}/gridlock.toml")
    list(APPEND verb --config "${PROJECT_SOURCE_DIR}/gridlock.toml")
  endif()

  foreach(gpu IN LISTS test_GPUS)
    get_filename_component(gpu_name "${gpu}" NAME)
    set(choice --gpu "${gpu}")
    if(gpu STREQUAL "default")
      set(choice "")
    endif()
    add_test(NAME "${test_NAME}/${gpu_name}"
             COMMAND gridlock::gridlock ${verb} ${choice} ${test_OPTIONS} -- ${test_COMMAND}
             WORKING_DIRECTORY "${test_WORKING_DIRECTORY}")
    set_tests_properties("${test_NAME}/${gpu_name}" PROPERTIES LABELS gridlock)
  endforeach()
endfunction()
