# Compiled here so that it cannot rot. The `readers` script builds it with Clang's instrumentation.
add_library(reader_fuzzer OBJECT reader_fuzzer.cpp)
opfuzz_compile_options(reader_fuzzer)
target_link_libraries(reader_fuzzer PRIVATE opfuzz)
