include_guard(GLOBAL)

# Builds the current folder as a plugin on kernel_table.h, if the library and its header are found.
# What backends/install has installed comes before the system's.
function(opfuzz_add_table_backend library header)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  string(TOUPPER "OPFUZZ_${name}" found)
  set(prefix "${PROJECT_SOURCE_DIR}/build-deps")
  if(DEFINED ENV{OPFUZZ_DEPS})
    set(prefix "$ENV{OPFUZZ_DEPS}")
  endif()
  # Looks again once the libraries have been installed.
  file(GLOB stamp CONFIGURE_DEPENDS "${prefix}/opfuzz-packages.txt")
  # Not cached, or a system's library that was found before would keep its place.
  find_library(${found}_LIBRARY ${library} HINTS "${prefix}/lib" NO_CACHE)
  find_path(${found}_INCLUDE_DIR ${header} HINTS "${prefix}/include" PATH_SUFFIXES ${ARGN} NO_CACHE)
  if(NOT ${found}_LIBRARY OR NOT ${found}_INCLUDE_DIR)
    return()
  endif()
  set(${found}_LIBRARY "${${found}_LIBRARY}" PARENT_SCOPE)
  opfuzz_add_backend(${${found}_LIBRARY})
  # CMake leaves a folder inside the checkout, such as build-deps/, out of an installed plugin's path.
  cmake_path(GET ${found}_LIBRARY PARENT_PATH folder)
  set_property(TARGET ${name} APPEND PROPERTY INSTALL_RPATH "${folder}")
  target_sources(${name} PRIVATE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/kernel_table.cpp")
  target_include_directories(${name} PRIVATE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  # Searched last, so that the environment's other headers do not stand in for the system's.
  target_compile_options(${name} PRIVATE "-idirafter${${found}_INCLUDE_DIR}")
endfunction()
