include(CMakeFindDependencyMacro)
find_dependency(GTest CONFIG)
find_dependency(rapidcheck)
find_path(OPFUZZ_DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

include("${CMAKE_CURRENT_LIST_DIR}/opfuzzTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/OpfuzzAddTests.cmake")
set_property(TARGET opfuzz::opfuzz APPEND PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${OPFUZZ_DLPACK_INCLUDE_DIR}")
