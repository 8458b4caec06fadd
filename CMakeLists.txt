cmake_minimum_required(VERSION 3.25)

# Under pip, nothing has run `make setup`. pip's PYTHONPATH would hide the packages of any other environment.
if(SKBUILD)
  execute_process(COMMAND env -u PYTHONPATH ${CMAKE_CURRENT_LIST_DIR}/scripts/setup COMMAND_ERROR_IS_FATAL ANY)
endif()

project(gridlock VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
add_compile_options(-Wall -Wextra -Wshadow -Werror -Wno-missing-field-initializers
                    -ffp-contract=off -ffunction-sections -fdata-sections)
add_link_options(-fuse-ld=lld -Wl,--gc-sections -Wl,--as-needed)

include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
include(cmake/targets.cmake)
add_subdirectory(src)
add_subdirectory(bench)
include(cmake/integration.cmake)
include(cmake/packaging.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
