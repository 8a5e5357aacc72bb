# Finds a Clang that can build libFuzzer targets, and builds them, even in a project that uses g++.

include_guard(GLOBAL)

# Sets `result` to why this Clang cannot build a libFuzzer target of opfuzz's tests, or to nothing.
function(_opfuzz_try_fuzzer clang runtime result)
  set(folder "${CMAKE_BINARY_DIR}/CMakeFiles/opfuzz-probe")
  # The real list of operators is generated later, by the build.
  file(WRITE "${folder}/opfuzz/operators/interfaces.h" "OPFUZZ_INTERFACE(neg, \"x[n] -> y\");\n")
  file(WRITE "${folder}/kernel.cpp" "#include <opfuzz/gtest.h>\nOPFUZZ_TEST(Probe, neg, f32)(auto, auto) {};\n")
  file(WRITE "${folder}/fuzzer.cpp" "extern \"C\" int LLVMFuzzerTestOneInput(const char* data) { return data[0] == 1; }\n")
  get_property(includes GLOBAL PROPERTY OPFUZZ_INCLUDE_DIRS)
  list(REMOVE_ITEM includes /usr/include)
  list(TRANSFORM includes PREPEND -I)
  set(compile "${clang}" -std=gnu++20 -w -fPIC -fsanitize=fuzzer-no-link -I. ${includes} -c kernel.cpp fuzzer.cpp)
  set(link "${CMAKE_CXX_COMPILER}" fuzzer.o "${runtime}" -pthread -o fuzzer)
  set(${result} "" PARENT_SCOPE)
  foreach(step IN ITEMS compile link)
    execute_process(COMMAND ${${step}} WORKING_DIRECTORY "${folder}" RESULT_VARIABLE status
                    ERROR_VARIABLE errors OUTPUT_QUIET)
    if(NOT status EQUAL 0)
      string(REGEX MATCH "[^\n]*(error|undefined)[^\n]*" first_error "${errors}")
      set(${result} "${clang} fails to ${step} a small one (${first_error})" PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

# Sets OPFUZZ_CLANG, OPFUZZ_CLANG_VERSION and OPFUZZ_FUZZER_RUNTIME for the newest Clang that works,
# or else OPFUZZ_NO_FUZZER to the reason. Each configuration looks again, so that a Clang that has
# been installed or removed since counts. Only the slow trial is kept, while they stay the same.
function(_opfuzz_find_fuzzer)
  get_property(has_looked GLOBAL PROPERTY OPFUZZ_HAS_LOOKED_FOR_FUZZER)
  if(has_looked)
    return()
  endif()
  set_property(GLOBAL PROPERTY OPFUZZ_HAS_LOOKED_FOR_FUZZER TRUE)
  set(names "${CMAKE_CXX_COMPILER}")
  if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    set(names clang++)
    foreach(version RANGE 14 30)
      list(APPEND names clang++-${version})
    endforeach()
  endif()
  set(candidates "")
  set(reason "no Clang was found")
  foreach(name IN LISTS names)
    unset(clang)
    find_program(clang "${name}" NO_CACHE NO_CMAKE_SYSTEM_PATH)
    if(NOT clang)
      continue()
    endif()
    execute_process(COMMAND "${clang}" -fsanitize=fuzzer "-###" -x c++ /dev/null ERROR_VARIABLE link_line OUTPUT_QUIET)
    string(REGEX MATCH "[^\"]*libclang_rt\\.fuzzer(-[^\"]*)?\\.a" runtime "${link_line}")
    if(EXISTS "${runtime}" AND link_line MATCHES "clang version ([0-9]+)")
      file(TIMESTAMP "${runtime}" stamp)
      list(APPEND candidates "${CMAKE_MATCH_1}|${clang}|${runtime}|${stamp}")
    else()
      set(reason "${clang} has no libFuzzer runtime")
    endif()
  endforeach()
  list(SORT candidates COMPARE NATURAL ORDER DESCENDING)
  if(candidates AND candidates STREQUAL OPFUZZ_TRIED_CLANGS)
    return()
  endif()
  set(OPFUZZ_TRIED_CLANGS "${candidates}" CACHE INTERNAL "")
  foreach(variable IN ITEMS OPFUZZ_CLANG_VERSION OPFUZZ_CLANG OPFUZZ_FUZZER_RUNTIME)
    unset(${variable} CACHE)
  endforeach()
  foreach(candidate IN LISTS candidates)
    string(REPLACE "|" ";" fields "${candidate}")
    list(POP_FRONT fields version clang runtime)
    _opfuzz_try_fuzzer("${clang}" "${runtime}" reason)
    if(NOT reason)
      set(OPFUZZ_CLANG_VERSION "${version}" CACHE INTERNAL "")
      set(OPFUZZ_CLANG "${clang}" CACHE INTERNAL "")
      set(OPFUZZ_FUZZER_RUNTIME "${runtime}" CACHE INTERNAL "")
      break()
    endif()
  endforeach()
  set(OPFUZZ_NO_FUZZER "${reason}. On Debian 12, install clang-19 and libclang-rt-19-dev" CACHE INTERNAL "")
endfunction()

# Sets `result` to the libFuzzer that a worker can run as its engine, or to nothing.
function(_opfuzz_find_engine result)
  _opfuzz_find_fuzzer()
  string(REPLACE "libclang_rt.fuzzer" "libclang_rt.fuzzer_no_main" runtime "${OPFUZZ_FUZZER_RUNTIME}")
  # Before Clang 15, a test could not reject an input.
  if(NOT EXISTS "${runtime}" OR OPFUZZ_CLANG_VERSION LESS 15)
    set(runtime "")
  endif()
  set(${result} "${runtime}" PARENT_SCOPE)
endfunction()

# Lets a worker program run libFuzzer, and load plugins that are instrumented for it.
function(_opfuzz_link_libfuzzer program)
  _opfuzz_find_engine(runtime)
  if(NOT runtime)
    return()
  endif()
  target_link_libraries(${program} PRIVATE "${runtime}" pthread)
  # opfuzz's hooks for compared constants come first on the link line, and replace libFuzzer's.
  target_link_options(
    ${program} PRIVATE LINKER:--undefined=LLVMFuzzerRunDriver LINKER:--allow-multiple-definition
    "LINKER:--export-dynamic-symbol=__sanitizer_cov_*" LINKER:--export-dynamic-symbol=__sancov_lowest_stack)
endfunction()

# Adds <name>_fuzzer. The commands that it prints are for `plugin`, which has the same kernels.
function(_opfuzz_add_fuzzer name plugin sources project_source)
  _opfuzz_find_fuzzer()
  if(NOT OPFUZZ_FUZZER_RUNTIME)
    message(STATUS "opfuzz: there is no ${name}_fuzzer, since ${OPFUZZ_NO_FUZZER}")
    return()
  endif()
  set(fuzzer ${name}_fuzzer)
  set(companions "${CMAKE_CURRENT_BINARY_DIR}/${name}_companions$<CONFIG>.cpp")
  file(GENERATE OUTPUT "${companions}" CONTENT "#include <opfuzz/frontends/project.h>
const opfuzz::detail::Companions opfuzz::detail::companions{
    R\"path($<TARGET_FILE:opfuzz::cli>)path\", R\"path($<TARGET_FILE:${plugin}>)path\"};
")
  add_executable(${fuzzer} "${project_source}" "${companions}")
  add_dependencies(${fuzzer} ${plugin} opfuzz::cli)
  target_link_libraries(${fuzzer} PRIVATE opfuzz::fuzzer "${OPFUZZ_FUZZER_RUNTIME}" pthread)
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
