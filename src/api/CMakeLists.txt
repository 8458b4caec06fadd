# The stand-in for NVIDIA's runtime, which the command preloads into every process of the program.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_file(GRIDLOCK_CUDART libcudart.so.13 REQUIRED HINTS ${GRIDLOCK_TOOLKIT} PATH_SUFFIXES lib64 lib)

set(listed ${CMAKE_CURRENT_BINARY_DIR}/listed)
add_custom_command(OUTPUT ${listed}/api/exports.inc ${listed}/api/error_texts.inc
                   COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/list_runtime.py
                           ${GRIDLOCK_CUDART} ${CMAKE_NM} ${listed}/api
                   DEPENDS list_runtime.py cuda12.cpp ${GRIDLOCK_CUDART})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(cudart SHARED ${sources} ${listed}/api/exports.inc ${listed}/api/error_texts.inc)
target_include_directories(cudart PRIVATE ${listed})
gridlock_link(cudart checks hang session takeover CUDA::toolkit)
# Its own copy of the C++ library leaves the program free to load a newer one.
target_link_options(cudart PRIVATE -static-libstdc++ -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/libcudart.map
                    -Wl,-Bsymbolic -Wl,-z,initfirst -Wl,-z,nodelete -Wl,-z,defs)
set_target_properties(cudart PROPERTIES SOVERSION 13 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gridlock
                                        LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/libcudart.map)
install(TARGETS cudart LIBRARY DESTINATION lib/gridlock)
