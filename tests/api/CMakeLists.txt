gridlock_nvcc(plugin.so plugin.cu -shared -Xcompiler -fPIC)
add_executable(opens_plugin opens_plugin.cpp plugin.so)
target_link_libraries(opens_plugin PRIVATE ${CMAKE_DL_LIBS})
gridlock_run_test("api/a library with a static runtime, opened later" programs opens_plugin
                  "--run=-- ${CMAKE_CURRENT_BINARY_DIR}/plugin.so => pass" "--says=the plugin says 42")

add_library(closed_library SHARED closed_library.cpp)
set_target_properties(closed_library PROPERTIES OUTPUT_NAME cublas-stand-in)
target_compile_options(closed_library PRIVATE -fvisibility=default)
gridlock_nvcc(multiplies multiplies.cu -g -L. -lcublas-stand-in -Xlinker -rpath=${CMAKE_CURRENT_BINARY_DIR})
gridlock_nvcc(cuda12 cuda12.cu -cudart shared)
add_custom_target(api_programs ALL DEPENDS multiplies cuda12)
add_dependencies(api_programs closed_library)
gridlock_run_test("api/cuBLAS multiplies" programs multiplies "--run==> pass")
gridlock_run_test("api/cuBLAS checks its matrices" programs multiplies "--run=-- short => finding out-of-bounds"
                  "--says=needs 16 bytes for B")
gridlock_run_test("api/cuBLAS writes its results" programs multiplies "--run=--check uninit => pass")
gridlock_run_test("api/cuBLAS writes only its batch" programs multiplies
                  "--run=--check uninit -- half-batch => finding uninit")
gridlock_run_test("api/the rest of cuBLAS is refused" programs multiplies "--run=-- scale => unsupported"
                  "--says=cublasSscal_v2 is not implemented")
gridlock_run_test("api/CUDA 12's forms" programs cuda12 "--run==> pass")

gridlock_nvcc(stubs stubs.cu -gencode=arch=compute_120,code=compute_120 -gencode=arch=compute_90,code=sm_90)
add_custom_target(stub_programs ALL DEPENDS stubs)
gridlock_run_test("api/a stub runs as its twin" programs stubs "--run==> pass")
gridlock_run_test("api/a stub that complains is unsupported" programs stubs "--run=-- complains => unsupported"
                  "--says=only reports an error in the PTX")
