find_path(OPFUZZ_LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas)
find_library(OPFUZZ_LAPACKE_LIBRARY NAMES lapacke openblas)
find_library(OPFUZZ_OPENBLAS_LIBRARY openblas)
if(NOT OPFUZZ_LAPACKE_INCLUDE_DIR OR NOT OPFUZZ_LAPACKE_LIBRARY OR NOT OPFUZZ_OPENBLAS_LIBRARY)
  message(STATUS "The lapack plugin is left out: OpenBLAS or LAPACKE was not found")
  return()
endif()

# OpenBLAS comes first, so that its routines are the ones that LAPACKE calls.
opfuzz_add_backend("${OPFUZZ_OPENBLAS_LIBRARY}" "${OPFUZZ_LAPACKE_LIBRARY}")
target_include_directories(lapack SYSTEM PRIVATE "${OPFUZZ_LAPACKE_INCLUDE_DIR}")
