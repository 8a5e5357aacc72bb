add_executable(tightness tightness.cpp)
opfuzz_compile_options(tightness)
target_link_libraries(tightness PRIVATE opfuzz fmt::fmt)
