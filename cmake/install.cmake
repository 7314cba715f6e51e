include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/keepif)
install(TARGETS keepif keepif_c EXPORT keepif)
install(DIRECTORY include/keepif TYPE INCLUDE)
install(FILES bindings/fortran/keepif.f90 DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/keepif)
# The library keeps its dependencies to itself, so the exported target is the whole package.
install(EXPORT keepif NAMESPACE keepif:: FILE keepif-config.cmake DESTINATION ${package_dir})
write_basic_package_version_file(keepif-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/keepif-config-version.cmake DESTINATION ${package_dir})
