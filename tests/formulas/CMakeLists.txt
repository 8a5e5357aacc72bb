opfuzz_add_test_folder()

# A library of its own, so that it is optimised.
add_library(random_formulas STATIC random_formula.cpp simulated_kernel.cpp)
opfuzz_compile_options(random_formulas)
target_link_libraries(random_formulas PRIVATE opfuzz fmt::fmt)
target_link_libraries(formulas_tests PRIVATE random_formulas)
