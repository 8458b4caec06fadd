gridlock_nvcc(streams streams.cu -arch=sm_90)
add_custom_target(hardware ALL DEPENDS streams)

# A sample that the model was not fitted to. The script takes any range of the 1500 recorded seeds.
add_test(NAME hardware/scenarios COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check_scenarios.py
                                         $<TARGET_FILE:gridlock> ${CMAKE_CURRENT_BINARY_DIR}/streams 501 620)
set_tests_properties(hardware/scenarios PROPERTIES LABELS hardware TIMEOUT 300
                                                   ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/test-cache)
