# Copies the arguments of each OPFUZZ_OPERATOR into one light header, from which C++ kernels get
# their parameter types. So adding an operator touches only the file that defines it.
#
# It reads tokens and counts parentheses, so the layout of a block does not matter. A use of the
# macro that it cannot read stops the build.

cmake_minimum_required(VERSION 3.25)

set(comment "//[^\n]*|/\\*([^*]|\\*+[^*/])*\\*+/")
set(literal "\"([^\"\\\\]|\\\\.)*\"|'([^'\\\\]|\\\\.)'")
set(word "[A-Za-z0-9_]+")
set(inert "[^A-Za-z0-9_\"'/()]+")

# Moves the first token of `text` to `token`.
macro(take_token)
  string(REGEX MATCH "^(${comment}|${literal}|${word}|${inert}|.)" token "${text}")
  string(LENGTH "${token}" length)
  string(SUBSTRING "${text}" ${length} -1 text)
endmacro()

# Moves the parenthesised arguments at the start of `text` to `arguments`.
macro(take_arguments)
  string(STRIP "${text}" text)
  set(arguments "")
  set(depth 0)
  while(depth GREATER 0 OR arguments STREQUAL "")
    take_token()
    string(APPEND arguments "${token}")
    if(token STREQUAL "(")
      math(EXPR depth "${depth} + 1")
    elseif(token STREQUAL ")" AND depth GREATER 0)
      math(EXPR depth "${depth} - 1")
    elseif(token STREQUAL "" OR depth EQUAL 0)
      message(FATAL_ERROR "${source}: cannot read the arguments of an OPFUZZ_OPERATOR")
    endif()
  endwhile()
endmacro()

set(header "// Generated from the OPFUZZ_OPERATOR blocks in operators/.\n#pragma once\n\n#include <opfuzz/model/interface.h>\n\n")
foreach(source IN LISTS SOURCES)
  file(READ "${source}" text)
  while(text MATCHES "OPFUZZ_OPERATOR")
    take_token()
    if(token STREQUAL "OPFUZZ_OPERATOR")
      take_arguments()
      string(SUBSTRING "${arguments}" 1 -1 arguments)
      string(APPEND header "OPFUZZ_INTERFACE_AS(BuiltInAttrs, ${arguments};\n")
    endif()
  endwhile()
endforeach()
file(CONFIGURE OUTPUT "${OUTPUT}" CONTENT "@header@" @ONLY)
