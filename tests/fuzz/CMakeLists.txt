_opfuzz_find_engine(libFuzzer)
opfuzz_test_folder_needs(libFuzzer)

opfuzz_add_plugin(magic magic_kernels.cpp COVERAGE)

opfuzz_add_plugin(sanitized sanitized_kernels.cpp)
target_compile_options(sanitized PRIVATE -O0 -g1 -fsanitize=address,undefined)
target_link_options(sanitized PRIVATE -fsanitize=address,undefined)

opfuzz_add_plugin(crashing crashing_kernels.cpp)
_opfuzz_project_source(crashing_target "" "" project_source)
_opfuzz_add_fuzzer(crashing crashing crashing_kernels.cpp "${project_source}")

opfuzz_add_test_folder()
add_dependencies(fuzz_tests magic sanitized crashing crashing_fuzzer)
