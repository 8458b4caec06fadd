gridlock_nvcc(app app.cu -lineinfo)
add_custom_target(docs_programs ALL DEPENDS app)

add_test(NAME docs/commands COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/docs_test.py)
set_tests_properties(docs/commands PROPERTIES LABELS docs TIMEOUT 300 ENVIRONMENT
                     "BUILD_DIR=${PROJECT_BINARY_DIR};NVCC=${GRIDLOCK_NVCC};XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/test-cache")
