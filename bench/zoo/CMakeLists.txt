file(GLOB fault_sources CONFIGURE_DEPENDS faults/*.cpp backward/*.cpp further/*.cpp long_rows/*.cpp)
add_library(zoo_faults OBJECT fault.cpp floats.cpp ${fault_sources})
target_link_libraries(zoo_faults PUBLIC opfuzz)
target_include_directories(zoo_faults PUBLIC "${PROJECT_SOURCE_DIR}/bench")

add_library(zoo MODULE plugin.cpp)
target_link_libraries(zoo PRIVATE zoo_faults)
set_target_properties(zoo zoo_faults PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden)

add_executable(zoo_bench main.cpp baselines.cpp long_cases.cpp plain_cases.cpp table.cpp trial.cpp)
target_link_libraries(zoo_bench PRIVATE zoo_faults fmt::fmt rapidcheck)
target_compile_definitions(zoo_bench PRIVATE OPFUZZ_ZOO_PLUGIN="$<TARGET_FILE:zoo>")
set_target_properties(zoo_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_dependencies(zoo_bench zoo ${OPFUZZ_ISA_TARGETS})

foreach(target zoo_faults zoo zoo_bench)
  opfuzz_compile_options(${target})
  # Quick to compile, and quick enough to run.
  target_compile_options(${target} PRIVATE -O1)
endforeach()
