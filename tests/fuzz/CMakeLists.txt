_opfuzz_find_fuzzer()
if(NOT OPFUZZ_FUZZER_RUNTIME)
  message(STATUS "opfuzz: no Clang with libFuzzer was found, so campaigns are not tested")
  return()
endif()

opfuzz_add_plugin(magic magic_kernels.cpp COVERAGE)

opfuzz_add_plugin(sanitized sanitized_kernels.cpp)
target_compile_options(sanitized PRIVATE -O0 -g1 -fsanitize=address,undefined)
target_link_options(sanitized PRIVATE -fsanitize=address,undefined)

_opfuzz_project_source(crashing_target "" project_source)
_opfuzz_add_fuzzer(crashing crashing_kernels.cpp "${project_source}" "")
opfuzz_add_plugin(crashing crashing_kernels.cpp)

opfuzz_add_test_folder()
add_dependencies(fuzz_tests magic sanitized crashing crashing_fuzzer)
