find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED NO_CMAKE_FIND_ROOT_PATH)

nanobind_add_module(ascjit_python NB_SUPPRESS_WARNINGS NOMINSIZE native/call.cpp native/convert.cpp
                    native/dlpack.cpp native/events.cpp native/module.cpp native/structs.cpp)
target_sources(ascjit_python PRIVATE native/addresses.cpp)
target_link_libraries(ascjit_python PRIVATE ascjit ascjit_settings)
ascjit_declare_folder(python/native)
ascjit_target_sees(ascjit_python python/native)
target_sources(ascjit_python PRIVATE native/page.cpp)
add_dependencies(ascjit_python ascjit_cli)
set(package ${CMAKE_CURRENT_BINARY_DIR}/ascjit)
set_target_properties(ascjit_python PROPERTIES OUTPUT_NAME _native INSTALL_RPATH "$ORIGIN/lib"
                                               LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  # A wheel has no links, so the library's one file takes the name that its users look for.
  set_property(TARGET ascjit PROPERTY VERSION)
  install(FILES ${ASCJIT_GDB_SCRIPT} DESTINATION ascjit/lib/ascjit COMPONENT python)
  install(TARGETS ascjit_python LIBRARY DESTINATION ascjit COMPONENT python)
  install(TARGETS ascjit LIBRARY DESTINATION ascjit/lib COMPONENT python NAMELINK_SKIP)
  ascjit_install_headers(ascjit/lib COMPONENT python)
  ascjit_install_boost(ascjit/lib COMPONENT python)
  install(TARGETS ascjit_cli RUNTIME DESTINATION ascjit/bin COMPONENT python)
  install(FILES _ascjit_command.py _ascjit_pytest.py DESTINATION . COMPONENT python)

  set(notices DESTINATION ${CMAKE_INSTALL_DOCDIR}/third-party COMPONENT notices)
  file(GLOB licence ${NB_DIR}/../nanobind-*.dist-info/licenses/LICENSE)
  install(FILES ${licence} ${notices} RENAME nanobind.txt)
  file(READ ${NB_DIR}/ext/robin_map/include/tsl/robin_map.h header)
  string(FIND "${header}" "#ifndef" end)
  string(SUBSTRING "${header}" 0 ${end} licence)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/robin-map.txt "${licence}")
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/robin-map.txt ${notices})
  return()
endif()

# Links make this folder of the build tree a place to import the package from.
file(GLOB files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.py ascjit/*.py*
     ascjit/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(file IN LISTS files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${CMAKE_CURRENT_BINARY_DIR}/${file} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)
