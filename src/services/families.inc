// FAMILY(name): a file that defines `Family name_services()`.
FAMILY(mbarrier)
FAMILY(copy)
FAMILY(tensor_copy)
FAMILY(system)
FAMILY(warp)
FAMILY(directed_rounding)
FAMILY(matrix_product)
FAMILY(quad_pair)
