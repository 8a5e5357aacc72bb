# The examples of the docs. tests/package builds quickstart/ as a project of its own.

opfuzz_add_tests(tour tour/declarations.cpp tour/own_operator.cpp tour/mixed_types.cpp tour/own_check.cpp
                 tour/quantized.cpp tour/gradients.cpp tour/own_gradient.cpp tour/own_windows.cpp)
opfuzz_compile_options(tour)

add_executable(own_properties properties.cpp)
opfuzz_compile_options(own_properties)
target_compile_options(own_properties PRIVATE -O0)
target_link_libraries(own_properties PRIVATE opfuzz::gtest GTest::gtest_main)
include(GoogleTest)
gtest_discover_tests(own_properties DISCOVERY_MODE PRE_TEST PROPERTIES ENVIRONMENT "RC_PARAMS=seed=0")

add_library(plugin_in_c MODULE plugin.c)
target_compile_options(plugin_in_c PRIVATE -Wall -Wextra)
target_include_directories(plugin_in_c PRIVATE "${PROJECT_SOURCE_DIR}/include" "${OPFUZZ_DLPACK_INCLUDE_DIR}")
add_test(NAME examples.plugin_in_c COMMAND opfuzz_cli check $<TARGET_FILE:plugin_in_c>)
