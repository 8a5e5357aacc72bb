# The commands, which the Python package runs too.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(opfuzz_commands OBJECT ${sources})
opfuzz_compile_options(opfuzz_commands)
# Parsing arguments needs no speed, and CLI11 is slow to optimise.
target_compile_options(opfuzz_commands PRIVATE -O1)
target_compile_definitions(opfuzz_commands PRIVATE OPFUZZ_VERSION="${PROJECT_VERSION}")
target_link_libraries(opfuzz_commands PRIVATE opfuzz CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
target_precompile_headers(opfuzz_commands PRIVATE <CLI/App.hpp> <fmt/format.h> <filesystem>)
set_target_properties(opfuzz_commands PROPERTIES CXX_VISIBILITY_PRESET hidden)

add_executable(opfuzz_cli main.cpp)
add_executable(opfuzz::cli ALIAS opfuzz_cli)
opfuzz_compile_options(opfuzz_cli)
target_link_libraries(opfuzz_cli PRIVATE opfuzz opfuzz_commands opfuzz_engine)
_opfuzz_link_libfuzzer(opfuzz_cli)
add_dependencies(opfuzz_cli ${OPFUZZ_ISA_TARGETS})
set_target_properties(opfuzz_cli PROPERTIES OUTPUT_NAME opfuzz EXPORT_NAME cli
                                            RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
