file(GLOB suite_sources CONFIGURE_DEPENDS suite/*.cpp)
add_library(conformance_suite STATIC ${suite_sources})
target_include_directories(conformance_suite PUBLIC ${PROJECT_SOURCE_DIR}/tests)
gridlock_link(conformance_suite support)

add_executable(conformance_condense EXCLUDE_FROM_ALL tools/condense.cpp)
gridlock_link(conformance_condense conformance_suite)

# The one program here that uses NVIDIA's own driver.
add_executable(conformance_record EXCLUDE_FROM_ALL tools/record.cpp)
target_link_directories(conformance_record PRIVATE ${GRIDLOCK_TOOLKIT}/lib64/stubs)
gridlock_link(conformance_record conformance_suite CUDA::toolkit -lcuda)
