gridlock_nvcc(scenes scenes.cu -arch=sm_90 -lineinfo -g)
gridlock_nvcc(exchange ${PROJECT_SOURCE_DIR}/examples/exchange.cu -arch=sm_90 -lineinfo -g)
gridlock_nvcc(two_kernels ${PROJECT_SOURCE_DIR}/examples/two_kernels.cu -arch=sm_90 -lineinfo -g)
add_custom_target(timeline_programs ALL DEPENDS scenes exchange two_kernels)

# Debian's own Python is the one that has its Selenium.
foreach(part trace page)
  add_test(NAME timeline/${part} COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${part}_test.py)
  set_tests_properties(timeline/${part} PROPERTIES LABELS timeline TIMEOUT 120
                       ENVIRONMENT "BUILD_DIR=${PROJECT_BINARY_DIR};XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/test-cache")
endforeach()
