# The flags of opfuzz's own targets. An enclosing project's flags must not change a verdict or a
# generated case, and its debug build must not make the oracle slow.
function(opfuzz_compile_options target)
  # Private headers are named from the root, as in "generators/case.h".
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON
                                             VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(
    ${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers -fno-fast-math -fno-math-errno
                      -ffp-contract=off $<$<OR:$<NOT:$<CONFIG:Debug>>,$<NOT:$<BOOL:${PROJECT_IS_TOP_LEVEL}>>>:-O2>)
  # By default, g++ clears each shape with `rep stos`, whose start-up costs more than a small case's step.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    target_compile_options(${target} PRIVATE -mtune=icelake-server)
  endif()
  # Clang reports libstdc++ 12's own use of get_temporary_buffer in std::stable_sort.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
  target_link_options(${target} PRIVATE -fno-fast-math)
endfunction()
