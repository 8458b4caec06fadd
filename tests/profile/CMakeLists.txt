gridlock_nvcc(kernels kernels.cu -arch=sm_90 -lineinfo)
gridlock_nvcc(kernels_sm75 kernels.cu -arch=sm_75)
# The tests need two of these. The others are for running accuracy.py by hand.
foreach(probe held_out suites calibration development)
  gridlock_nvcc(${probe} ../../probes/timing/${probe}.cu -std=c++20 -gencode=arch=compute_90a,code=sm_90a
                -gencode=arch=compute_90a,code=compute_90a)
endforeach()
add_custom_target(profile_programs ALL DEPENDS kernels kernels_sm75 held_out suites)
add_custom_target(timing_probes DEPENDS calibration development held_out suites)

foreach(group Counts Estimates Command Hardware)
  add_test(NAME profile/${group} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/profile_test.py ${group})
  set_tests_properties(profile/${group} PROPERTIES LABELS profile TIMEOUT 240
                       ENVIRONMENT "BUILD_DIR=${PROJECT_BINARY_DIR};XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/test-cache")
endforeach()
