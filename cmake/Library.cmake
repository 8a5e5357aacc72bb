# The shared library, and its module for each instruction set.

set(generated "${PROJECT_BINARY_DIR}/generated")
include(${PROJECT_SOURCE_DIR}/cmake/GeneratedSources.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS core/*.cpp execution/*.cpp generators/*.cpp model/*.cpp
     operators/*.cpp oracles/*.cpp properties/*.cpp reports/*.cpp)
set(isa_sources ${sources})
list(FILTER isa_sources INCLUDE REGEX "\\.isa\\.cpp$")
list(REMOVE_ITEM sources ${isa_sources})
if(NOT OPFUZZ_BUILD_CXX_DRIVERS)
  list(FILTER sources EXCLUDE REGEX "/rapidcheck\\.cpp$")
endif()

add_library(opfuzz SHARED ${sources} "${generated}/opfuzz/operators/interfaces.h")
add_library(opfuzz::opfuzz ALIAS opfuzz)
opfuzz_compile_options(opfuzz)
target_compile_options(opfuzz PRIVATE -fno-semantic-interposition)
target_compile_definitions(opfuzz PRIVATE OPFUZZ_DEFINES_BUILT_INS)
target_include_directories(
  opfuzz
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${generated}>
         $<BUILD_INTERFACE:${OPFUZZ_DLPACK_INCLUDE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(opfuzz PRIVATE fmt::fmt nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus
                                     Threads::Threads ${CMAKE_DL_LIBS})
# Only opfuzz's own symbols are visible, since a kernel may use other versions of its libraries.
target_link_options(opfuzz PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/library.map"
                    LINKER:-Bsymbolic-functions)
if(OPFUZZ_BUILD_CXX_DRIVERS)
  # For RapidCheck's headers only: the library calls none of it.
  target_include_directories(opfuzz SYSTEM PRIVATE $<TARGET_PROPERTY:rapidcheck,INTERFACE_INCLUDE_DIRECTORIES>)
endif()
target_precompile_headers(opfuzz PRIVATE <algorithm> <cmath> <filesystem> <functional> <map> <optional>
                          <span> <string> <vector> <fmt/format.h>)
set_target_properties(opfuzz PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${OPFUZZ_LIBRARY_DIR}"
                                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# Eigen picks its instructions in the preprocessor, so each instruction set needs its own module.
set(OPFUZZ_ISA_TARGETS "")
set(isas baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND isas avx2 avx512)
  set(flags_baseline -march=x86-64)
  set(flags_avx2 -march=x86-64-v3)
  set(flags_avx512 -march=x86-64-v4 -mprefer-vector-width=512)
endif()
foreach(isa IN LISTS isas)
  add_library(opfuzz_isa_${isa} MODULE ${isa_sources})
  opfuzz_compile_options(opfuzz_isa_${isa})
  target_compile_options(opfuzz_isa_${isa} PRIVATE -O3 -fno-trapping-math ${flags_${isa}})
  target_compile_definitions(opfuzz_isa_${isa} PRIVATE NDEBUG EIGEN_DONT_PARALLELIZE)
  target_link_libraries(opfuzz_isa_${isa} PRIVATE opfuzz Eigen3::Eigen)
  target_link_options(opfuzz_isa_${isa} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/isa.map")
  set_target_properties(
    opfuzz_isa_${isa} PROPERTIES PREFIX "" OUTPUT_NAME isa-${isa} CXX_VISIBILITY_PRESET hidden
                                 LIBRARY_OUTPUT_DIRECTORY "${OPFUZZ_LIBRARY_DIR}/opfuzz")
  list(APPEND OPFUZZ_ISA_TARGETS opfuzz_isa_${isa})
endforeach()
# The screen may fuse steps, since its own error is inside the verdict's margin.
set_source_files_properties(oracles/screen.isa.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
# GCC 12 warns about the deliberately undefined vectors in its own AVX-512 intrinsics.
set_source_files_properties(oracles/evaluation/elementary.isa.cpp PROPERTIES COMPILE_OPTIONS
                            "-ffp-contract=fast;$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-uninitialized>")
