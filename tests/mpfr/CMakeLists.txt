find_library(MPFR_LIBRARY mpfr)
opfuzz_test_folder_needs(MPFR_LIBRARY)

opfuzz_add_test_folder(${MPFR_LIBRARY})
target_sources(mpfr_tests PRIVATE exact.cpp samples.cpp)
