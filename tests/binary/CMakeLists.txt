# The builds of kernels.cu that binary_test reads.
gridlock_nvcc(default kernels.cu)
gridlock_nvcc(lz4 kernels.cu -fatbin --compress-mode=speed)
gridlock_nvcc(plain kernels.cu -fatbin --compress-mode=none)
gridlock_nvcc(sm_90 kernels.cu -cubin -arch=sm_90)
gridlock_nvcc(text kernels.cu -ptx -arch=compute_80)
gridlock_nvcc(capped kernels.cu -fatbin -maxrregcount=32)
gridlock_nvcc(targets kernels.cu -fatbin -gencode=arch=compute_80,code=compute_80
              -gencode=arch=compute_90a,code=compute_90a -gencode=arch=compute_100f,code=compute_100f)
gridlock_nvcc(lineinfo kernels.cu -fatbin -lineinfo -gencode=arch=compute_80,code=sm_80)
gridlock_nvcc(debug kernels.cu -fatbin -G -gencode=arch=compute_100,code=sm_100)
gridlock_nvcc(debug_75 kernels.cu -fatbin -G)
gridlock_nvcc(second.o second_object.cu -dc)
gridlock_nvcc(second_lineinfo.o second_object.cu -dc -lineinfo -gencode=arch=compute_80,code=sm_80)
gridlock_nvcc(rdc kernels.cu -rdc=true second.o)
gridlock_nvcc(rdc_lineinfo kernels.cu -rdc=true -lineinfo -gencode=arch=compute_80,code=sm_80 second_lineinfo.o)
add_custom_target(binary_samples DEPENDS default lz4 plain sm_90 text capped targets lineinfo debug debug_75
                                         rdc rdc_lineinfo)
add_dependencies(binary_test binary_samples)
target_compile_options(binary_test PRIVATE -g -gdwarf-aranges)  # libdw needs the ranges
