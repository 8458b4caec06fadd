# The command puts these on PYTHONPATH. Python finds sitecustomize there, and PyTorch the plugin's .dist-info.
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py METADATA entry_points.txt)
foreach(file IN LISTS files)
  configure_file(${file} ${PROJECT_BINARY_DIR}/lib/gridlock/python/${file} COPYONLY)
  cmake_path(GET file PARENT_PATH folder)
  install(FILES ${file} DESTINATION lib/gridlock/python/${folder})
endforeach()
