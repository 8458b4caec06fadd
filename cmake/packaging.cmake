# What is installed besides the programs, and the tarball. The tarball and the wheel hold whatever has an install rule.
install(DIRECTORY examples DESTINATION share/gridlock)
install(DIRECTORY docs DESTINATION share/doc/gridlock)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/gridlock)

# Of the libraries whose code is linked in.
foreach(package llvm-22-dev libcereal-dev libcli11-dev libfmt-dev liblz4-dev libtomlplusplus-dev
                libxxhash-dev libzstd-dev nlohmann-json3-dev zlib1g-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION share/doc/gridlock/licenses RENAME ${package} OPTIONAL)
endforeach()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME gridlock-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
include(CPack)
