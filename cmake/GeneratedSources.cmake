# What the library takes from other files of the tree, so that each fact is written in one place.

file(GLOB_RECURSE operator_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/operators/*.cpp")
add_custom_command(
  OUTPUT "${generated}/opfuzz/operators/interfaces.h"
  COMMAND "${CMAKE_COMMAND}" "-DSOURCES=${operator_sources}" "-DOUTPUT=${generated}/opfuzz/operators/interfaces.h"
          -P "${PROJECT_SOURCE_DIR}/cmake/ExtractInterfaces.cmake"
  DEPENDS ${operator_sources} "${PROJECT_SOURCE_DIR}/cmake/ExtractInterfaces.cmake"
  COMMENT "Collecting the operators' interfaces"
  VERBATIM)

# Writes {"name", R"(text)"}, for each file. The first group of the regex picks the name from its path.
function(opfuzz_embed output pattern name_regex)
  file(GLOB files CONFIGURE_DEPENDS "${pattern}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(entries "")
  foreach(file IN LISTS files)
    string(REGEX REPLACE "${name_regex}" "\\1" name "${file}")
    file(READ "${file}" text)
    string(STRIP "${text}" text)
    string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT "${generated}/${output}" CONTENT "@entries@" @ONLY)
endfunction()

opfuzz_embed(built_in_profiles.inc "${PROJECT_SOURCE_DIR}/model/profiles/*.toml" ".*/([^/]+)\\.toml$")
opfuzz_embed(bundled_plugins.inc "${PROJECT_SOURCE_DIR}/backends/*/how-to-get.txt" ".*/([^/]+)/how-to-get\\.txt$")
opfuzz_embed(export_sources.inc "${PROJECT_SOURCE_DIR}/reports/export/embedded/*" ".*/([^/]+)$")
