# gridlock_embed_as(TARGET FILE NAME): lets TARGET's sources write `#include "NAME.inc"` for FILE's text as a string
# literal.
function(gridlock_embed_as target file name)
  file(READ ${file} text)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/${name}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/embedded)
endfunction()

# gridlock_embed(TARGET FILE...): the same for files of the project, each named by its path from the root.
function(gridlock_embed target)
  foreach(file IN LISTS ARGN)
    gridlock_embed_as(${target} ${PROJECT_SOURCE_DIR}/${file} ${file})
  endforeach()
endfunction()
