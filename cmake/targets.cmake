# gridlock_library(FOLDER [USES...]): the static library gridlock_FOLDER, from every source in src/FOLDER.
# Each of USES is another folder or a CMake target.
function(gridlock_library folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(gridlock_${folder} STATIC ${sources})
  target_include_directories(gridlock_${folder} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  gridlock_link(gridlock_${folder} ${ARGN})
endfunction()

# gridlock_test(FOLDER [USES...]): the GoogleTest program FOLDER_test, from every source in tests/FOLDER.
function(gridlock_test folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_test ${sources})
  target_compile_options(${folder}_test PRIVATE -O0)
  target_include_directories(${folder}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${folder}_test PRIVATE GRIDLOCK_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                    GRIDLOCK_BUILD_DIR="${PROJECT_BINARY_DIR}")
  gridlock_link(${folder}_test GTest::gmock_main ${ARGN})
  gtest_discover_tests(${folder}_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
endfunction()

function(gridlock_link target)
  foreach(used IN LISTS ARGN)
    if(IS_DIRECTORY ${PROJECT_SOURCE_DIR}/src/${used})
      set(used gridlock_${used})
    endif()
    target_link_libraries(${target} PUBLIC ${used})
  endforeach()
endfunction()
