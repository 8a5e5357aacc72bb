add_library(opfuzz_test_support STATIC programs.cpp)
opfuzz_compile_options(opfuzz_test_support)
target_compile_options(opfuzz_test_support PRIVATE -O0)
target_include_directories(opfuzz_test_support PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_compile_definitions(
  opfuzz_test_support PUBLIC OPFUZZ_SOURCE_DIR="${PROJECT_SOURCE_DIR}" OPFUZZ_BINARY_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(opfuzz_test_support PUBLIC opfuzz GTest::gmock GTest::gtest_main rapidcheck fmt::fmt
                                                 nlohmann_json::nlohmann_json)
target_precompile_headers(opfuzz_test_support PRIVATE <gmock/gmock.h> <fmt/format.h> <nlohmann/json.hpp> <filesystem>)
add_dependencies(opfuzz_test_support opfuzz_cli)
