# `cmake --install` and `cpack`: the two programs, the libraries with their CMake package, and the
# proto files.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS ktd ktd-server)

# Headers include each other as core/... and client/..., so they get a root of their own.
set(include_root ${CMAKE_INSTALL_INCLUDEDIR}/kerneltd)
foreach(name core client messages stubs)
  set_target_properties(kerneltd_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS kerneltd_${name} EXPORT KernelTDTargets INCLUDES DESTINATION ${include_root})
endforeach()
install(DIRECTORY core DESTINATION ${include_root}
  FILES_MATCHING PATTERN "*.h" PATTERN "*-inl.h" EXCLUDE)
install(FILES client/batches.h client/client.h client/connection_options.h
  DESTINATION ${include_root}/client)
install(DIRECTORY ${PROJECT_BINARY_DIR}/generated/kerneltd/v1 DESTINATION ${include_root}/kerneltd
  FILES_MATCHING PATTERN "*.h")

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/KernelTD)
install(EXPORT KernelTDTargets NAMESPACE KernelTD:: DESTINATION ${package_directory})
write_basic_package_version_file(KernelTDConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/install_config.cmake DESTINATION ${package_directory}
  RENAME KernelTDConfig.cmake)
install(FILES ${PROJECT_BINARY_DIR}/KernelTDConfigVersion.cmake DESTINATION ${package_directory})

install(DIRECTORY proto/kerneltd/v1 DESTINATION ${CMAKE_INSTALL_DATADIR}/kerneltd/proto/kerneltd)
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/kerneltd)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME kerneltd)
set(CPACK_PACKAGE_CONTACT "The KernelTD project" CACHE STRING "The maintainer named in the .deb")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "ktd-server, the ktd command, the C++ core and client libraries, and the proto files.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Needed only to build against the libraries.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
  "libabsl-dev, libgrpc++-dev, libhwy-dev, libprotobuf-dev, protobuf-compiler-grpc")
include(CPack)
