# opfuzz_add_tests(<name> <source>... [LINK <library>...] [CORPUS <folder>] [COVERAGE])
#
# Turns sources that use OPFUZZ_TEST into three targets:
#   <name>         a GoogleTest program, with a ctest test for each kernel and type
#   <name>_plugin  <name>_plugin.so, for the opfuzz command
#   <name>_fuzzer  a libFuzzer target, if Clang and its fuzzer runtime are installed
# The tests replay CORPUS (default: corpus/ beside this CMakeLists.txt) before they search.
#
# opfuzz_add_plugin(<name> <source>... [LINK <library>...] [COVERAGE]) makes just <name>.so.
#
# With COVERAGE, Clang compiles the plugin's sources so that they guide `opfuzz fuzz`.
# A plugin with -fsanitize= flags gets a <name>.worker beside it, which has their runtime.

include_guard(GLOBAL)

# Writes the source that tells the drivers the project's name and folders.
function(_opfuzz_project_source name corpus result)
  set(fields "")
  foreach(text IN ITEMS "${name}" "${corpus}" "${CMAKE_CURRENT_BINARY_DIR}/opfuzz-findings")
    string(REGEX REPLACE "([\\\\\"])" "\\\\\\1" text "${text}")
    string(APPEND fields "\"${text}\", ")
  endforeach()
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}_project.cpp")
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT
       "#include <opfuzz/drivers/project.h>\nconst opfuzz::detail::Project opfuzz::detail::project{@fields@};\n")
  set(${result} "${source}" PARENT_SCOPE)
endfunction()

function(opfuzz_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "COVERAGE" "" "LINK")
  _opfuzz_project_source(${name} "" project_source)
  add_library(${name} MODULE "${project_source}")
  if(arg_COVERAGE)
    _opfuzz_find_fuzzer()
    if(NOT OPFUZZ_FUZZER_RUNTIME)
      message(WARNING "opfuzz: no Clang with libFuzzer was found, so ${name} has no coverage")
    endif()
  endif()
  if(arg_COVERAGE AND OPFUZZ_FUZZER_RUNTIME)
    _opfuzz_add_instrumented(${name} ${name} "${arg_UNPARSED_ARGUMENTS}")
  else()
    target_sources(${name} PRIVATE ${arg_UNPARSED_ARGUMENTS})
  endif()
  target_link_libraries(${name} PRIVATE opfuzz::plugin ${arg_LINK})
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden)
  # Deferred, since flags are often set on a target after it is added.
  cmake_language(EVAL CODE "cmake_language(DEFER CALL _opfuzz_add_worker ${name})")
endfunction()

# The sanitizers that the project, the plugin, its test program or its libraries ask for.
function(_opfuzz_sanitizers plugin result)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
  set(flags "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${config}} ${CMAKE_MODULE_LINKER_FLAGS}")
  get_target_property(libraries ${plugin} LINK_LIBRARIES)
  get_target_property(program ${plugin} OPFUZZ_TEST_PROGRAM)
  string(APPEND flags " ${libraries}")
  foreach(target IN LISTS plugin program libraries)
    foreach(property COMPILE_OPTIONS LINK_OPTIONS INTERFACE_COMPILE_OPTIONS INTERFACE_LINK_OPTIONS)
      if(TARGET "${target}")
        get_target_property(options "${target}" ${property})
        string(APPEND flags " ${options}")
      endif()
    endforeach()
  endforeach()
  string(REGEX MATCHALL "-fsanitize=[a-z,-]+" names "${flags}")
  string(REPLACE "-fsanitize=" "" names "${names}")
  string(REPLACE "," ";" names "${names}")
  list(FILTER names EXCLUDE REGEX "^fuzzer")
  list(REMOVE_DUPLICATES names)
  list(JOIN names "," names)
  set(${result} "${names}" PARENT_SCOPE)
endfunction()

function(_opfuzz_add_worker plugin)
  _opfuzz_sanitizers(${plugin} sanitizers)
  get_target_property(folder ${plugin} LIBRARY_OUTPUT_DIRECTORY)
  get_target_property(file_name ${plugin} OUTPUT_NAME)
  if(NOT folder)
    set(folder "${CMAKE_CURRENT_BINARY_DIR}")
  endif()
  if(NOT file_name)
    set(file_name ${plugin})
  endif()
  if(NOT sanitizers)
    file(REMOVE "${folder}/${file_name}.worker")
    return()
  endif()
  set(worker ${plugin}_worker)
  add_executable(${worker} "${CMAKE_CURRENT_BINARY_DIR}/${plugin}_project.cpp")
  target_link_libraries(${worker} PRIVATE opfuzz::worker)
  target_link_options(${worker} PRIVATE -fsanitize=${sanitizers})
  _opfuzz_link_libfuzzer(${worker})
  set_target_properties(${worker} PROPERTIES OUTPUT_NAME ${file_name} SUFFIX .worker RUNTIME_OUTPUT_DIRECTORY "${folder}")
  add_dependencies(${plugin} ${worker})
endfunction()

# Lets a worker program run libFuzzer, and load plugins that are instrumented for it.
function(_opfuzz_link_libfuzzer program)
  _opfuzz_find_fuzzer()
  string(REPLACE "libclang_rt.fuzzer" "libclang_rt.fuzzer_no_main" runtime "${OPFUZZ_FUZZER_RUNTIME}")
  # Before Clang 15, a test could not reject an input.
  if(NOT EXISTS "${runtime}" OR runtime MATCHES "/clang/([0-9]|1[0-4])[./]")
    return()
  endif()
  target_link_libraries(${program} PRIVATE "${runtime}" pthread)
  # opfuzz's hooks for compared constants come first on the link line, and replace libFuzzer's.
  target_link_options(
    ${program} PRIVATE LINKER:--undefined=LLVMFuzzerRunDriver LINKER:--allow-multiple-definition
    "LINKER:--export-dynamic-symbol=__sanitizer_cov_*" LINKER:--export-dynamic-symbol=__sancov_lowest_stack)
endfunction()

# Sets OPFUZZ_CLANG and OPFUZZ_FUZZER_RUNTIME, to a Clang that has libFuzzer.
function(_opfuzz_find_fuzzer)
  if(OPFUZZ_FUZZER_RUNTIME)
    return()
  endif()
  set(candidates clang++-21 clang++-20 clang++-19 clang++-18 clang++-17 clang++-16 clang++)
  if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    set(candidates "${CMAKE_CXX_COMPILER}")
  endif()
  foreach(clang IN LISTS candidates)
    execute_process(COMMAND "${clang}" -fsanitize=fuzzer "-###" -x c++ /dev/null ERROR_VARIABLE link_line OUTPUT_QUIET)
    string(REGEX MATCH "[^\"]*libclang_rt\\.fuzzer(-[^\"]*)?\\.a" runtime "${link_line}")
    if(EXISTS "${runtime}")
      set(OPFUZZ_CLANG "${clang}" CACHE STRING "The Clang that compiles libFuzzer targets" FORCE)
      set(OPFUZZ_FUZZER_RUNTIME "${runtime}" CACHE FILEPATH "libFuzzer" FORCE)
      return()
    endif()
  endforeach()
endfunction()

function(_opfuzz_add_fuzzer name sources project_source libraries)
  _opfuzz_find_fuzzer()
  if(NOT OPFUZZ_FUZZER_RUNTIME)
    message(STATUS "opfuzz: no Clang with libFuzzer was found, so there is no ${name}_fuzzer")
    return()
  endif()
  set(fuzzer ${name}_fuzzer)
  add_executable(${fuzzer} "${project_source}")
  target_link_libraries(${fuzzer} PRIVATE opfuzz::fuzzer ${libraries} "${OPFUZZ_FUZZER_RUNTIME}" pthread)
  _opfuzz_add_instrumented(${fuzzer} ${name} "${sources}")
endfunction()

# Adds sources, instrumented for libFuzzer, to the target `fuzzer`, with the settings of `name`.
function(_opfuzz_add_instrumented fuzzer name sources)
  if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    target_sources(${fuzzer} PRIVATE ${sources})
    target_compile_options(${fuzzer} PRIVATE -fsanitize=fuzzer-no-link)
    return()
  endif()
  # A CMake project has one C++ compiler, so Clang is run by hand.
  string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
  separate_arguments(flags UNIX_COMMAND "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${config}}")
  set(includes "$<FILTER:$<TARGET_PROPERTY:${name},INCLUDE_DIRECTORIES>,EXCLUDE,^/usr/include$>")
  set(definitions "$<TARGET_PROPERTY:${name},COMPILE_DEFINITIONS>")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    string(MD5 unique "${source}")
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${fuzzer}_${unique}.o")
    if(source MATCHES "\\.(cc|cpp|cxx|c\\+\\+|C)$")
      set(language -std=gnu++20)
    elseif(source MATCHES "\\.c$")
      set(language -x c)
    else()
      target_sources(${fuzzer} PRIVATE "${source}")
      continue()
    endif()
    add_custom_command(
      OUTPUT "${object}"
      COMMAND "${OPFUZZ_CLANG}" ${language} -fPIC -g -fsanitize=fuzzer-no-link ${flags}
              "$<TARGET_PROPERTY:${name},COMPILE_OPTIONS>" -w "-I$<JOIN:${includes},;-I>"
              "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},;-D>>" -MD -MF "${object}.d" -c "${source}" -o "${object}"
      DEPENDS "${source}" opfuzz::plugin
      DEPFILE "${object}.d"
      COMMENT "Compiling ${source} for libFuzzer"
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${fuzzer} PRIVATE "${object}")
  endforeach()
endfunction()

# Links the plugin and the fuzzer to the libraries that the test program has been given since.
function(_opfuzz_share_libraries name)
  get_target_property(libraries ${name} LINK_LIBRARIES)
  list(REMOVE_ITEM libraries opfuzz::gtest GTest::gtest_main)
  foreach(other IN ITEMS ${name}_plugin ${name}_fuzzer)
    if(TARGET ${other})
      set_property(TARGET ${other} APPEND PROPERTY LINK_LIBRARIES ${libraries})
    endif()
  endforeach()
endfunction()

# A macro, since enable_testing() works only in a folder's own scope.
macro(opfuzz_add_tests)
  enable_testing()
  _opfuzz_add_tests(${ARGV})
endmacro()

function(_opfuzz_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "COVERAGE" "CORPUS" "LINK")
  set(sources ${arg_UNPARSED_ARGUMENTS})
  if(NOT arg_CORPUS)
    set(arg_CORPUS corpus)
  endif()
  cmake_path(ABSOLUTE_PATH arg_CORPUS NORMALIZE)
  _opfuzz_project_source(${name} "${arg_CORPUS}" project_source)

  add_executable(${name} ${sources} "${project_source}")
  target_link_libraries(${name} PRIVATE opfuzz::gtest GTest::gtest_main ${arg_LINK})
  include(GoogleTest)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)

  set(coverage "")
  if(arg_COVERAGE)
    set(coverage COVERAGE)
  endif()
  # Before the plugin's own deferred step, which looks for sanitizers among its libraries.
  cmake_language(EVAL CODE "cmake_language(DEFER CALL _opfuzz_share_libraries ${name})")
  opfuzz_add_plugin(${name}_plugin ${sources} ${coverage} LINK ${arg_LINK})
  set_target_properties(${name}_plugin PROPERTIES OPFUZZ_TEST_PROGRAM ${name})
  _opfuzz_add_fuzzer(${name} "${sources}" "${project_source}" "${arg_LINK}")
  # What is later set on the test program holds for the other two as well.
  foreach(other IN ITEMS ${name}_plugin ${name}_fuzzer)
    if(TARGET ${other})
      target_include_directories(${other} PRIVATE "$<TARGET_PROPERTY:${name},INCLUDE_DIRECTORIES>")
      target_compile_definitions(${other} PRIVATE "$<TARGET_PROPERTY:${name},COMPILE_DEFINITIONS>")
      target_compile_options(${other} PRIVATE "$<TARGET_PROPERTY:${name},COMPILE_OPTIONS>")
      target_link_options(${other} PRIVATE "$<TARGET_PROPERTY:${name},LINK_OPTIONS>")
    endif()
  endforeach()
endfunction()
