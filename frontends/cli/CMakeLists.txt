file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(opfuzz_cli ${sources})
add_executable(opfuzz::cli ALIAS opfuzz_cli)
opfuzz_compile_options(opfuzz_cli)
# Parsing arguments needs no speed, and CLI11 is slow to optimise.
target_compile_options(opfuzz_cli PRIVATE -O1)
target_compile_definitions(opfuzz_cli PRIVATE OPFUZZ_VERSION="${PROJECT_VERSION}")
target_link_libraries(opfuzz_cli PRIVATE opfuzz CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
target_link_libraries(opfuzz_cli PRIVATE opfuzz_engine)
_opfuzz_link_libfuzzer(opfuzz_cli)
target_precompile_headers(opfuzz_cli PRIVATE <CLI/App.hpp> <fmt/format.h> <filesystem>)
add_dependencies(opfuzz_cli ${OPFUZZ_ISA_TARGETS})
set_target_properties(opfuzz_cli PROPERTIES OUTPUT_NAME opfuzz EXPORT_NAME cli
                                            RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
