# The stand-in for NVIDIA's runtime and driver, which the command preloads into every process of the program.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_file(GRIDLOCK_CUDART libcudart.so.13 REQUIRED HINTS ${GRIDLOCK_TOOLKIT} PATH_SUFFIXES lib64 lib)

set(listed ${CMAKE_CURRENT_BINARY_DIR}/listed)
set(lists exports.inc error_texts.inc driver_versions.inc driver_errors.inc)
list(TRANSFORM lists PREPEND ${listed}/api/)
add_custom_command(OUTPUT ${lists}
                   COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/list_exports.py
                           ${GRIDLOCK_CUDART} ${GRIDLOCK_CUDA_INCLUDE} ${CMAKE_NM} ${listed}/api
                   DEPENDS list_exports.py cudart/cuda12.cpp ${GRIDLOCK_CUDART})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/libcuda\\.cpp$")
add_library(cudart SHARED ${sources} ${lists})
target_include_directories(cudart PRIVATE ${listed})
gridlock_link(cudart checks hang profile recorder session takeover CUDA::toolkit)
# Its own copy of the C++ library leaves the program free to load a newer one.
target_link_options(cudart PRIVATE -static-libstdc++ -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/libcudart.map
                    -Wl,-Bsymbolic -Wl,-z,initfirst -Wl,-z,nodelete -Wl,-z,defs)
set_target_properties(cudart PROPERTIES SOVERSION 13 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gridlock
                                        LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/libcudart.map)
install(TARGETS cudart LIBRARY DESTINATION lib/gridlock)

# The name under which programs look for the driver. Its folder goes on their search paths, so it holds nothing else.
add_library(cuda SHARED libcuda.cpp)
target_include_directories(cuda PRIVATE ${listed})
target_link_libraries(cuda PRIVATE -Wl,--no-as-needed $<TARGET_FILE:cudart> -Wl,--as-needed)
add_dependencies(cuda cudart)
set_target_properties(cuda PROPERTIES SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gridlock/driver
                                      INSTALL_RPATH "$ORIGIN/.." BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS cuda LIBRARY DESTINATION lib/gridlock/driver)
