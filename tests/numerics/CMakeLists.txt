opfuzz_add_test_folder()
add_dependencies(numerics_tests variants_kernels lookalikes_kernels shipped_kernels causes_kernels naive_kernels subtle_kernels
                 schemes_kernels zoo)
