# The compiled part of the Python package, and the rest of what its wheel holds. See pyproject.toml.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(opfuzz_python NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
opfuzz_compile_options(opfuzz_python)
target_link_libraries(opfuzz_python PRIVATE opfuzz opfuzz_commands opfuzz_engine fmt::fmt)
_opfuzz_link_libfuzzer(opfuzz_python)
add_dependencies(opfuzz_python opfuzz_cli)
set_target_properties(opfuzz_python PROPERTIES OUTPUT_NAME _core)
# With DT_RUNPATH, the loader would ignore the interpreter's own search path. Under conda it would
# then load the system's older libstdc++, and PyTorch could not be imported after opfuzz.
target_link_options(opfuzz_python PRIVATE LINKER:--disable-new-dtags)
# Its sources are not ours to lint.
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF COMPILE_WARNING_AS_ERROR OFF)

if(NOT SKBUILD)
  return()
endif()
set(libraries opfuzz/lib)
set_target_properties(opfuzz_python PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
set_target_properties(opfuzz_cli PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
set_target_properties(opfuzz PROPERTIES INSTALL_RPATH "$ORIGIN")
install(TARGETS opfuzz_python DESTINATION opfuzz COMPONENT python)
install(TARGETS opfuzz_cli DESTINATION opfuzz/bin COMPONENT python)
install(TARGETS opfuzz RUNTIME_DEPENDENCY_SET linked LIBRARY DESTINATION ${libraries} COMPONENT python NAMELINK_SKIP)
install(TARGETS ${OPFUZZ_ISA_TARGETS} DESTINATION ${libraries}/opfuzz COMPONENT python)
install(RUNTIME_DEPENDENCY_SET linked DESTINATION ${libraries} COMPONENT python
        PRE_INCLUDE_REGEXES "^lib(fmt|tomlplusplus)" PRE_EXCLUDE_REGEXES ".")
file(GLOB plugins CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/backends/*/kernels.py")
foreach(plugin IN LISTS plugins)
  cmake_path(GET plugin PARENT_PATH folder)
  install(DIRECTORY "${folder}" DESTINATION ${libraries}/opfuzz/plugins COMPONENT python
          FILES_MATCHING PATTERN "*.py" PATTERN "*.toml" PATTERN __pycache__ EXCLUDE)
endforeach()
