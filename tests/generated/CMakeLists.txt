gridlock_nvcc(launch launch.cu)
add_custom_target(generated_launch DEPENDS launch)
add_dependencies(generated_test generated_launch gridlock gridlock-compile cudart)
set_source_files_properties(model.cpp TARGET_DIRECTORY generated_test PROPERTIES COMPILE_OPTIONS -O1)
