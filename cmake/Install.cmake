# The installed tree, which may be moved, and its CMake package.

include(CMakePackageConfigHelpers)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(ascjit_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")

install(TARGETS ascjit EXPORT ascjit)
install(TARGETS ascjit_cli)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ascjit TYPE INCLUDE)

# The library's dependencies are all private, so the exported target is the whole package.
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ascjit)
install(EXPORT ascjit NAMESPACE ascjit:: FILE ascjitConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/ascjitConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/ascjitConfigVersion.cmake DESTINATION ${package_dir})
