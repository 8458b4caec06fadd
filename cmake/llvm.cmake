# The target LLVM::static: LLVM's back end for this machine and its ELF linker, as archives. A user then needs no LLVM,
# and the compiler starts sooner.
find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_package(LLD REQUIRED CONFIG HINTS /usr/lib/llvm-22)

# Debian's packages would bring in the shared LLVM, Z3 and Polly.
set_property(TARGET lldELF PROPERTY INTERFACE_LINK_LIBRARIES lldCommon)
set_property(TARGET lldCommon PROPERTY INTERFACE_LINK_LIBRARIES)
set_property(TARGET LLVMExtensions PROPERTY INTERFACE_LINK_LIBRARIES)
set_property(TARGET LLVMSupport PROPERTY INTERFACE_LINK_LIBRARIES LLVMDemangle compression)
llvm_map_components_to_libnames(llvm_archives native lto dtlto option passes debuginfodwarf)

# The linker names every back end, and Polly, for link-time optimisation, which gridlock never asks of it. Empty
# functions in their place halve the compiler's size.
set(absent "void _Z18getPollyPluginInfov(void) {}\n")
foreach(back_end IN LISTS LLVM_TARGETS_TO_BUILD)
  if(NOT back_end STREQUAL LLVM_NATIVE_ARCH)
    foreach(part TargetInfo Target TargetMC AsmPrinter AsmParser)
      string(APPEND absent "void LLVMInitialize${back_end}${part}(void) {}\n")
    endforeach()
  endif()
endforeach()
# The one function of glibc 2.36 that LLVM uses, and only to name temporary files. Ubuntu 22.04 has 2.35.
string(APPEND absent "int getentropy(void*, unsigned long);
unsigned arc4random(void) { unsigned bits = 0; getentropy(&bits, sizeof bits); return bits; }\n")
file(CONFIGURE OUTPUT absent_from_llvm.c CONTENT "${absent}")
add_library(absent_from_llvm STATIC ${PROJECT_BINARY_DIR}/absent_from_llvm.c)

add_library(LLVM::static INTERFACE IMPORTED)
target_link_libraries(LLVM::static INTERFACE lldELF absent_from_llvm ${llvm_archives})
