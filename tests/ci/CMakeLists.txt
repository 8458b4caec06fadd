foreach(group Formats ProjectFile CMakePackage Action Shells Debugger)
  add_test(NAME ci/${group} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/ci_test.py ${group})
  set_tests_properties(ci/${group} PROPERTIES LABELS ci TIMEOUT 120 ENVIRONMENT
                       "BUILD_DIR=${PROJECT_BINARY_DIR};NVCC=${GRIDLOCK_NVCC};XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/test-cache")
endforeach()
