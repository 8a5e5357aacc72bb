opfuzz_add_test_folder(zoo_faults)
add_dependencies(zoo_tests zoo zoo_bench)
