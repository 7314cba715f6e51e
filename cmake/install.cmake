include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/keepif)
install(DIRECTORY include/keepif TYPE INCLUDE)
install(FILES bindings/fortran/keepif.f90 DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/keepif)

install(TARGETS keepif keepif_c EXPORT keepif-targets)
install(EXPORT keepif-targets NAMESPACE keepif:: DESTINATION ${package_dir})
if(TARGET keepif_mpi)
  install(TARGETS keepif_mpi EXPORT keepif-mpi-targets)
  install(EXPORT keepif-mpi-targets NAMESPACE keepif:: DESTINATION ${package_dir})
endif()

write_basic_package_version_file(keepif-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/keepif-config.cmake ${PROJECT_BINARY_DIR}/keepif-config-version.cmake
        DESTINATION ${package_dir})
