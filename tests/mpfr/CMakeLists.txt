find_library(MPFR_LIBRARY mpfr REQUIRED)

opfuzz_add_test_folder(${MPFR_LIBRARY})
target_sources(mpfr_tests PRIVATE exact.cpp samples.cpp)
