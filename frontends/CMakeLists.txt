# The drivers are static: each program or plugin has its own kernels, and Debian's RapidCheck is
# not position-independent.
add_library(opfuzz_registry OBJECT kernels/registry.cpp kernels/assertions.cpp)
target_link_libraries(opfuzz_registry PRIVATE GTest::gtest)
foreach(source gtest/gtest_driver.cpp plugin/plugin_driver.cpp libfuzzer/fuzzer_driver.cpp)
  string(REGEX REPLACE ".*/(.*)_driver.cpp" "\\1" driver ${source})
  add_library(opfuzz_${driver} STATIC ${source} $<TARGET_OBJECTS:opfuzz_registry>)
  add_library(opfuzz::${driver} ALIAS opfuzz_${driver})
  set_target_properties(opfuzz_${driver} PROPERTIES EXPORT_NAME ${driver})
  add_dependencies(opfuzz_${driver} ${OPFUZZ_ISA_TARGETS})
endforeach()
foreach(target opfuzz_registry opfuzz_gtest opfuzz_plugin opfuzz_fuzzer)
  opfuzz_compile_options(${target})
  target_link_libraries(${target} PUBLIC opfuzz)
endforeach()
set_target_properties(opfuzz_registry opfuzz_plugin PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_link_libraries(opfuzz_gtest PUBLIC GTest::gmock GTest::gtest rapidcheck)

# What a program needs to be a worker: the opfuzz command, or the worker of a plugin with sanitizers.
add_library(opfuzz_engine OBJECT libfuzzer/libfuzzer_engine.cpp)
add_library(opfuzz_worker STATIC plugin/worker_driver.cpp $<TARGET_OBJECTS:opfuzz_engine>)
add_library(opfuzz::worker ALIAS opfuzz_worker)
set_target_properties(opfuzz_worker PROPERTIES EXPORT_NAME worker)
foreach(target opfuzz_engine opfuzz_worker)
  opfuzz_compile_options(${target})
  target_link_libraries(${target} PUBLIC opfuzz)
endforeach()

add_subdirectory(cli)
