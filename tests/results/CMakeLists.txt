# A test program that is left out of ctest, since its kernels are wrong on purpose.
function(opfuzz_add_wrong_tests name source)
  add_executable(${name} ${source})
  opfuzz_add_plugin(${name}_plugin ${source} LINK GTest::gtest)
  target_link_libraries(${name} PRIVATE opfuzz::gtest GTest::gtest_main)
  foreach(target IN ITEMS ${name} ${name}_plugin)
    target_compile_features(${target} PRIVATE cxx_std_20)
    target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
    target_compile_options(${target} PRIVATE -O0 ${ARGN})
    target_link_options(${target} PRIVATE ${ARGN})
    add_dependencies(results_tests ${target})
  endforeach()
endfunction()

add_library(odd_name MODULE odd_name.c)
target_include_directories(odd_name PRIVATE "${PROJECT_SOURCE_DIR}/include" "${OPFUZZ_DLPACK_INCLUDE_DIR}")

# The plugin's own worker, as it would be built on a machine without libFuzzer.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_executable(odd_name_worker "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
target_link_libraries(odd_name_worker PRIVATE opfuzz::worker)
set_target_properties(odd_name_worker PROPERTIES OUTPUT_NAME libodd_name SUFFIX .worker)

opfuzz_add_test_folder()
add_dependencies(results_tests odd_name odd_name_worker picky_kernels unruly_kernels)
opfuzz_add_wrong_tests(asserting asserting_kernels.cpp)
opfuzz_add_wrong_tests(racing racing_kernels.cpp -fsanitize=thread)
opfuzz_add_wrong_tests(leaking leaking_kernels.cpp -fsanitize=address)
