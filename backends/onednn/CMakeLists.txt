include(../common/Library.cmake)
opfuzz_add_table_backend(dnnl oneapi/dnnl/dnnl.hpp)
