# Each builds examples/quickstart outside the checkout, as a user would.
set(modes tarball deb)
if(EXISTS "${PROJECT_SOURCE_DIR}/.git")
  list(APPEND modes fetched)
endif()
foreach(mode IN LISTS modes)
  add_test(NAME package.${mode} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/outside_project" ${mode} "${PROJECT_SOURCE_DIR}"
                                        "${PROJECT_BINARY_DIR}" "${CMAKE_CXX_COMPILER}")
  set_tests_properties(package.${mode} PROPERTIES TIMEOUT 1500 LABELS slow COST 1000)
endforeach()

foreach(check IN ITEMS stale_compiler broken_clang static_library no_dlpack results headers released)
  add_test(NAME package.${check} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/set_up" ${check} "${PROJECT_SOURCE_DIR}"
                                         "${PROJECT_BINARY_DIR}" "${CMAKE_CXX_COMPILER}")
  set_tests_properties(package.${check} PROPERTIES TIMEOUT 600 LABELS slow)
endforeach()
