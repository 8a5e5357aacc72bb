include(../common/Library.cmake)
opfuzz_add_table_backend(ggml-cpu ggml-cpu.h)
if(TARGET ggml)
  cmake_path(GET OPFUZZ_GGML_LIBRARY PARENT_PATH folder)
  find_library(OPFUZZ_GGML_BASE_LIBRARY ggml-base HINTS "${folder}" REQUIRED NO_CACHE)
  target_link_libraries(ggml PRIVATE ${OPFUZZ_GGML_BASE_LIBRARY})
  # For the test that compares opfuzz's decoding with ggml's.
  set_property(TARGET ggml PROPERTY OPFUZZ_BASE_LIBRARY "${OPFUZZ_GGML_BASE_LIBRARY}")
endif()
