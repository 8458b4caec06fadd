# What fits gridlock into other tools: the CMake package, shell completion and the manual page. The first two lie in the
# build folder as they do in an installed tree.
include(CMakePackageConfigHelpers)
set(package ${PROJECT_BINARY_DIR}/lib/cmake/gridlock)
configure_file(cmake/package/gridlock-config.cmake ${package}/gridlock-config.cmake COPYONLY)
write_basic_package_version_file(${package}/gridlock-config-version.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(DIRECTORY ${package} DESTINATION lib/cmake)

set(share ${PROJECT_BINARY_DIR}/share)
configure_file(data/completion/gridlock.bash ${share}/bash-completion/completions/gridlock COPYONLY)
configure_file(data/completion/gridlock.zsh ${share}/zsh/site-functions/_gridlock COPYONLY)
configure_file(data/completion/gridlock.fish ${share}/fish/vendor_completions.d/gridlock.fish COPYONLY)
install(DIRECTORY ${share}/ DESTINATION share)

# Only gridlock itself can write its manual page.
if(NOT CMAKE_CROSSCOMPILING)
  install(CODE "execute_process(COMMAND [[$<TARGET_FILE:gridlock>]] manual COMMAND_ERROR_IS_FATAL ANY
                                OUTPUT_FILE [[${PROJECT_BINARY_DIR}/gridlock.1]])")
  install(FILES ${PROJECT_BINARY_DIR}/gridlock.1 DESTINATION share/man/man1)
endif()
