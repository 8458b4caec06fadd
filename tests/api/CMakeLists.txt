gridlock_nvcc(plugin.so plugin.cu -shared -Xcompiler -fPIC)
add_executable(opens_plugin opens_plugin.cpp plugin.so)
target_link_libraries(opens_plugin PRIVATE ${CMAKE_DL_LIBS})
gridlock_run_test("api/a library with a static runtime, opened later" programs opens_plugin
                  "--run=-- ${CMAKE_CURRENT_BINARY_DIR}/plugin.so => pass" "--says=the plugin says 42")
