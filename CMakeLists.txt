cmake_minimum_required(VERSION 3.25)
project(
  opfuzz
  VERSION 0.1.0
  DESCRIPTION "A property-based fuzzer and test generator for tensor operators"
  LANGUAGES C CXX)

option(OPFUZZ_BUILD_PYTHON "Build the Python package's compiled module" OFF)
option(OPFUZZ_BUILD_CXX_DRIVERS "Build what C++ tests link, which needs GoogleTest and RapidCheck" ON)
set(is_whole_build OFF)
if(PROJECT_IS_TOP_LEVEL AND OPFUZZ_BUILD_CXX_DRIVERS)
  set(is_whole_build ON)
endif()
option(OPFUZZ_BUILD_TESTS "Build opfuzz's own tests and benchmarks" ${is_whole_build})
option(OPFUZZ_BUILD_BACKENDS "Build the bundled plugins whose libraries are found" ${is_whole_build})
option(OPFUZZ_INSTALL "Install opfuzz" ${is_whole_build})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME opfuzz)
include(GNUInstallDirs)
include(cmake/CompileOptions.cmake)
include(cmake/OpfuzzAddTests.cmake)

if(OPFUZZ_BUILD_CXX_DRIVERS)
  # Global, so that a project that adds this one as a subdirectory sees them too.
  set(CMAKE_FIND_PACKAGE_TARGETS_GLOBAL TRUE)
  find_package(GTest CONFIG REQUIRED)
  find_package(rapidcheck REQUIRED)
  set(CMAKE_FIND_PACKAGE_TARGETS_GLOBAL FALSE)
endif()
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
# A conda environment on the PATH brings PyTorch's fmt, which is built for another C++ runtime.
find_package(fmt REQUIRED NO_SYSTEM_ENVIRONMENT_PATH)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_path(OPFUZZ_DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)
set_property(GLOBAL PROPERTY OPFUZZ_INCLUDE_DIRS "${PROJECT_SOURCE_DIR}/include" "${OPFUZZ_DLPACK_INCLUDE_DIR}")

# The library finds its modules and plugins beside itself, in the build tree as once installed.
set(OPFUZZ_LIBRARY_DIR "${PROJECT_BINARY_DIR}/lib")

include(cmake/Library.cmake)
add_subdirectory(frontends)
if(OPFUZZ_BUILD_BACKENDS)
  add_subdirectory(backends)
endif()
if(OPFUZZ_BUILD_TESTS)
  enable_testing()
  add_subdirectory(bench)
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
if(OPFUZZ_INSTALL)
  include(cmake/Install.cmake)
endif()
if(OPFUZZ_INSTALL AND PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
endif()
