find_package(Threads REQUIRED)
find_package(Boost 1.74 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_file(GRIDLOCK_D3 d3.min.js REQUIRED PATHS /usr/share/nodejs/d3/dist)
find_file(GRIDLOCK_D3_LICENCE copyright REQUIRED PATHS /usr/share/doc/node-d3)

# Archives, so that what is installed needs only the C library.
add_library(compression INTERFACE IMPORTED)
foreach(name zstd lz4 z)
  find_library(GRIDLOCK_${name}_ARCHIVE lib${name}.a REQUIRED)
  target_link_libraries(compression INTERFACE ${GRIDLOCK_${name}_ARCHIVE})
endforeach()

include(cmake/llvm.cmake)
include(cmake/toolkit.cmake)
