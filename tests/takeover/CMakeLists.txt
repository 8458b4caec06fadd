add_library(nvrtc-stand-in SHARED programs/compiler.cpp)
target_compile_options(nvrtc-stand-in PRIVATE -fvisibility=default)
add_executable(opens_libraries programs/opens_libraries.cpp)
target_link_libraries(opens_libraries PRIVATE nvrtc-stand-in ${CMAKE_DL_LIBS})
target_link_options(opens_libraries PRIVATE -Wl,-z,now)
gridlock_run_test("takeover/NVRTC, and NVIDIA's runtime by its path" programs opens_libraries
                  "--run=--devices 3 -- ${GRIDLOCK_CUDART} => pass" "--says=linked: -arch=sm_75 -lineinfo."
                  "--says=found: -lineinfo." "--says=3 devices")
