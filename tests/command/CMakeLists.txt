add_executable(stand_in stand_in.cpp)
gridlock_link(stand_in session)

foreach(group Outcomes Transparency Ending BadInput Sources Installed)
  add_test(NAME command/${group} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/run_test.py ${group})
  set_tests_properties(command/${group} PROPERTIES LABELS command TIMEOUT 120
                       ENVIRONMENT "BUILD_DIR=${PROJECT_BINARY_DIR};NVCC=${GRIDLOCK_NVCC}")
endforeach()

gridlock_nvcc(unruly unruly.cu)
add_custom_target(unruly_program ALL DEPENDS unruly)
foreach(topic cache limits processes)
  add_test(NAME command/${topic} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${topic}_test.py)
  set_tests_properties(command/${topic} PROPERTIES LABELS command TIMEOUT 120
                       ENVIRONMENT "BUILD_DIR=${PROJECT_BINARY_DIR};NVCC=${GRIDLOCK_NVCC}")
endforeach()

add_test(NAME command/Builds COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/builds_test.py)
add_test(NAME command/Driver COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/driver_test.py)
set_tests_properties(command/Builds command/Driver PROPERTIES LABELS command TIMEOUT 120
                     ENVIRONMENT "BUILD_DIR=${PROJECT_BINARY_DIR};NVCC=${GRIDLOCK_NVCC}")
add_test(NAME command/Management COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/management_test.py)
set_tests_properties(command/Management PROPERTIES LABELS command TIMEOUT 120
                     ENVIRONMENT "BUILD_DIR=${PROJECT_BINARY_DIR};NVCC=${GRIDLOCK_NVCC}")
