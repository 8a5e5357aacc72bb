add_library(backward_in_c MODULE backward_in_c.c)
target_include_directories(backward_in_c PRIVATE "${PROJECT_SOURCE_DIR}/include" "${OPFUZZ_DLPACK_INCLUDE_DIR}")

opfuzz_add_test_folder()
add_dependencies(gradients_tests backward_in_c)
target_compile_definitions(gradients_tests PRIVATE BACKWARD_IN_C="$<TARGET_FILE:backward_in_c>")
