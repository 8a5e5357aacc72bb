include(GoogleTest)

# Builds the sources of the current folder as one GoogleTest program, <folder>_tests.
function(opfuzz_add_test_folder)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(${folder}_tests ${sources})
  opfuzz_compile_options(${folder}_tests)
  # The work is done in the library, so the tests themselves are built for a quick compile.
  target_compile_options(${folder}_tests PRIVATE -O0)
  # Compiled as the support library is, so that its precompiled header fits.
  set_target_properties(${folder}_tests PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${folder}_tests PRIVATE -fPIC)
  target_link_libraries(${folder}_tests PRIVATE opfuzz_test_support ${ARGN})
  target_precompile_headers(${folder}_tests REUSE_FROM opfuzz_test_support)
  add_dependencies(${folder}_tests ${OPFUZZ_ISA_TARGETS})
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_PREFIX ${folder}.
                       PROPERTIES ENVIRONMENT "RC_PARAMS=seed=0" TIMEOUT 600)
endfunction()

# Leaves the current folder unless each of these variables was found. The product then still builds,
# and a failing test stands for the folder's, so that none is skipped silently.
macro(opfuzz_test_folder_needs)
  foreach(needed ${ARGN})
    if(NOT ${needed})
      cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
      add_test(NAME ${folder}.HasItsPackages
               COMMAND sh -c "echo '${needed} is missing: install packages/test.txt, or run ./dev test'; false")
      return()
    endif()
  endforeach()
endmacro()

add_subdirectory(support)
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
list(FILTER lists EXCLUDE REGEX "/support/CMakeLists.txt$")
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
