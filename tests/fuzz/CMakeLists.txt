add_dependencies(fuzz_test binary_samples)

add_executable(fuzz_seeds EXCLUDE_FROM_ALL tools/seeds.cpp)
gridlock_link(fuzz_seeds binary conformance_suite)
add_dependencies(fuzz_seeds binary_samples)

# These need the preset `fuzz`. See scripts/fuzz.
foreach(reader ptx fatbin elf)
  add_executable(fuzz_${reader} EXCLUDE_FROM_ALL tools/fuzzer.cpp readers.cpp)
  target_include_directories(fuzz_${reader} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(fuzz_${reader} PRIVATE GRIDLOCK_READER=read_${reader})
  target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer)
  gridlock_link(fuzz_${reader} binary lower)
endforeach()
