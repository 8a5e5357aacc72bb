# opfuzz against a hand-written test loop, on the same kernels. See docs/performance.md.
add_library(speed_objects OBJECT plugin.cpp)
target_link_libraries(speed_objects PUBLIC opfuzz)
opfuzz_add_plugin(speed_kernels LINK speed_objects)
add_executable(speed_tests)
target_link_libraries(speed_tests PRIVATE speed_objects opfuzz::gtest GTest::gtest_main)

set(peers hand_written.cpp plain_rapidcheck.cpp quantized_by_hand.cpp)
set(drivers against_peers.cpp commands.cpp main.cpp operators.cpp scaling.cpp timing.cpp)
add_executable(speed_benchmark ${drivers} ${peers})
opfuzz_compile_options(speed_objects)
opfuzz_compile_options(speed_benchmark)
set_source_files_properties(plugin.cpp ${peers} PROPERTIES COMPILE_OPTIONS
                            "-O3;-march=native;-mtune=native;-fno-trapping-math;-ffp-contract=fast")
set_source_files_properties(${drivers} PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(speed_benchmark PRIVATE opfuzz_test_support)
target_compile_definitions(
  speed_benchmark PRIVATE SPEED_KERNELS="$<TARGET_FILE:speed_kernels>" SPEED_TESTS="$<TARGET_FILE:speed_tests>"
                          COMPILER="${CMAKE_CXX_COMPILER}")
add_dependencies(speed_benchmark speed_kernels speed_tests naive_kernels linalg_kernels)
