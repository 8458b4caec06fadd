# The stand-ins for NVML and nvidia-smi, by which many programs find out whether there is a GPU.
add_library(gridlock_management STATIC cards.cpp)
gridlock_link(gridlock_management gpu session)

add_library(nvidia-ml SHARED nvml.cpp)
gridlock_link(nvidia-ml management)
target_link_options(nvidia-ml PRIVATE -static-libstdc++ -Wl,--exclude-libs=ALL -Wl,-z,defs)
set_target_properties(nvidia-ml PROPERTIES SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gridlock/driver)
install(TARGETS nvidia-ml LIBRARY DESTINATION lib/gridlock/driver)

add_executable(nvidia-smi smi.cpp)
gridlock_link(nvidia-smi management)
set_target_properties(nvidia-smi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gridlock/bin)
target_link_options(nvidia-smi PRIVATE -static-libstdc++)
install(TARGETS nvidia-smi DESTINATION lib/gridlock/bin)
