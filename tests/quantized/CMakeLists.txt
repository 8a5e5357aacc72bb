find_path(GEMMLOWP_INCLUDE_DIR gemmlowp/fixedpoint/fixedpoint.h)
opfuzz_test_folder_needs(GEMMLOWP_INCLUDE_DIR)

add_library(own_encoding MODULE own_encoding.c)
target_include_directories(own_encoding PRIVATE "${PROJECT_SOURCE_DIR}/include" "${OPFUZZ_DLPACK_INCLUDE_DIR}")

opfuzz_add_test_folder()
add_dependencies(quantized_tests own_encoding micro_kernels)
target_include_directories(quantized_tests SYSTEM PRIVATE "${GEMMLOWP_INCLUDE_DIR}")
target_compile_definitions(quantized_tests PRIVATE OWN_ENCODING="$<TARGET_FILE:own_encoding>")
