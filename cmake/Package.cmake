set(CPACK_GENERATOR DEB TGZ)
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};opfuzz;opfuzz;/")
set(CPACK_PACKAGE_CONTACT "The opfuzz project")
set(CPACK_PACKAGE_DESCRIPTION
    "It generates hostile shapes, strides and values, judges each element against
bounds derived from the declared arithmetic, and shrinks a failure to a tiny case.")
set(CPACK_PACKAGE_FILE_NAME "opfuzz-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What a project that calls opfuzz_add_tests compiles against.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libdlpack-dev, libgmock-dev, libgtest-dev, librapidcheck-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake, g++, clang-19, libclang-rt-19-dev")
include(CPack)
