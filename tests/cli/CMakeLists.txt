opfuzz_add_test_folder()
add_dependencies(cli_tests demo planted_kernels tour_plugin)
