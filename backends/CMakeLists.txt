# Builds the sources of the current folder as the bundled plugin that bears its name.
function(opfuzz_add_backend)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  opfuzz_add_plugin(${name} ${sources} LINK ${ARGN})
  opfuzz_compile_options(${name})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${OPFUZZ_LIBRARY_DIR}/opfuzz/plugins"
                                           INSTALL_RPATH "$ORIGIN/../.." INSTALL_RPATH_USE_LINK_PATH ON)
  if(OPFUZZ_INSTALL)
    # The packages leave out the plugins that need a library.
    set(component ${CMAKE_INSTALL_DEFAULT_COMPONENT_NAME})
    if(ARGN)
      set(component ${name})
    endif()
    install(TARGETS ${name} DESTINATION "${CMAKE_INSTALL_LIBDIR}/opfuzz/plugins" COMPONENT ${component})
  endif()
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
