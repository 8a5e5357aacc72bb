# Copies the head of each OPFUZZ_OPERATOR into one light header, from which C++ kernels get their
# parameter types. So adding an operator touches only the file that defines it.

cmake_minimum_required(VERSION 3.25)

set(header "// Generated from the OPFUZZ_OPERATOR blocks in operators/.\n#pragma once\n\n#include <opfuzz/core/interface.h>\n\n")
foreach(source IN LISTS SOURCES)
  file(READ "${source}" text)
  string(REGEX MATCHALL "\nOPFUZZ_OPERATOR\\([^;]*\\) {\n  op\\.summary" heads "${text}")
  foreach(head IN LISTS heads)
    string(REGEX REPLACE "^\nOPFUZZ_OPERATOR(.*) {\n  op\\.summary$" "OPFUZZ_INTERFACE\\1;\n" interface "${head}")
    string(APPEND header "${interface}")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT "${OUTPUT}" CONTENT "@header@" @ONLY)
