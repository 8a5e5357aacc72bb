add_library(faulty_relu MODULE faulty_relu.c)
target_include_directories(faulty_relu PRIVATE "${PROJECT_SOURCE_DIR}/include" "${OPFUZZ_DLPACK_INCLUDE_DIR}")

opfuzz_add_test_folder()
add_dependencies(reports_tests demo faulty_relu)
target_compile_definitions(
  reports_tests PRIVATE FAULTY_RELU="$<TARGET_FILE:faulty_relu>" DEMO_PLUGIN="$<TARGET_FILE:demo>"
                        CXX_COMPILER="${CMAKE_CXX_COMPILER}")
