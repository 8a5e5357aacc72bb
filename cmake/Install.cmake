include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/opfuzz")
file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(opfuzz_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")

install(TARGETS opfuzz opfuzz_gtest opfuzz_plugin opfuzz_fuzzer opfuzz_worker opfuzz_cli EXPORT opfuzzTargets)
install(TARGETS ${OPFUZZ_ISA_TARGETS} DESTINATION "${CMAKE_INSTALL_LIBDIR}/opfuzz")
install(DIRECTORY include/opfuzz "${PROJECT_BINARY_DIR}/generated/opfuzz" TYPE INCLUDE)
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS)
install(FILES CHANGELOG.md LICENSE README.md TYPE DOC)
install(EXPORT opfuzzTargets NAMESPACE opfuzz:: DESTINATION "${package_dir}")
write_basic_package_version_file(opfuzzConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/opfuzzConfig.cmake cmake/OpfuzzAddTests.cmake cmake/OpfuzzFuzzer.cmake
              "${PROJECT_BINARY_DIR}/opfuzzConfigVersion.cmake"
        DESTINATION "${package_dir}")
