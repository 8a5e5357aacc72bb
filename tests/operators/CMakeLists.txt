opfuzz_add_test_folder(tomlplusplus::tomlplusplus)
add_dependencies(operators_tests naive_kernels linalg_kernels)
target_compile_options(operators_tests PRIVATE -DCMAKE_PROGRAM="${CMAKE_COMMAND}")
