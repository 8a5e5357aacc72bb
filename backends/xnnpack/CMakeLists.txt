find_library(OPFUZZ_XNNPACK_LIBRARY XNNPACK)
find_path(OPFUZZ_XNNPACK_INCLUDE_DIR xnnpack.h)
find_path(OPFUZZ_PTHREADPOOL_INCLUDE_DIR pthreadpool.h)
if(NOT OPFUZZ_XNNPACK_LIBRARY OR NOT OPFUZZ_XNNPACK_INCLUDE_DIR OR NOT OPFUZZ_PTHREADPOOL_INCLUDE_DIR)
  return()
endif()

# Later releases split set-up into reshape and set-up, and change most signatures.
file(STRINGS "${OPFUZZ_XNNPACK_INCLUDE_DIR}/xnnpack.h" later_interface REGEX "xnn_reshape_" LIMIT_COUNT 1)
if(later_interface)
  message(STATUS "opfuzz: this XNNPACK is newer than the one that the xnnpack plugin is written for")
  return()
endif()

opfuzz_add_backend(${OPFUZZ_XNNPACK_LIBRARY})
target_include_directories(xnnpack SYSTEM PRIVATE "${OPFUZZ_XNNPACK_INCLUDE_DIR}" "${OPFUZZ_PTHREADPOOL_INCLUDE_DIR}")
