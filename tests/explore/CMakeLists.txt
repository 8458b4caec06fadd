gridlock_nvcc(timing timing.cu -arch=sm_75 -lineinfo)
gridlock_nvcc(timing_sm80 timing.cu -arch=sm_80)
add_custom_target(explore_programs ALL DEPENDS timing timing_sm80)

foreach(group Seeds Failures OneLaunch Gpus Budgets BadInput)
  add_test(NAME explore/${group} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/explore_test.py ${group})
  set_tests_properties(explore/${group} PROPERTIES LABELS explore TIMEOUT 120
                       ENVIRONMENT "BUILD_DIR=${PROJECT_BINARY_DIR};XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/test-cache")
endforeach()
