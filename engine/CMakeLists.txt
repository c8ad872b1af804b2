# Lowest first. See cmake/Folders.cmake.

ascjit_add_folder(engine/support)
# See support/static_destructors.cpp.
target_link_options(ascjit PRIVATE LINKER:--wrap=__cxa_atexit)
ascjit_add_folder(engine/data PRIVATE engine/support intrinsics)
ascjit_add_folder(engine/binding USES intrinsics PRIVATE engine/support engine/data)
ascjit_add_folder(engine/dispatch USES engine/support intrinsics)
ascjit_add_folder(engine/isolate USES engine/support intrinsics)
ascjit_add_folder(engine/model USES intrinsics/runtime)
ascjit_add_folder(engine/advice USES engine/model frontend LIBRARIES ascjit_llvm)
ascjit_add_folder(engine/check USES frontend
                  PRIVATE engine/advice engine/dispatch engine/model intrinsics/runtime
                  LIBRARIES ascjit_llvm)
ascjit_add_folder(engine/loader USES frontend PRIVATE engine/check engine/support
                  LIBRARIES ascjit_llvm)
ascjit_add_folder(engine/cache USES engine/loader engine/support PRIVATE engine/data engine/isolate
                  LIBRARIES ascjit_llvm)
ascjit_add_folder(engine/core USES engine/cache engine/dispatch engine/isolate
                  PRIVATE engine/binding engine/check LIBRARIES ascjit_llvm)
ascjit_add_folder(engine/saved USES engine/core PRIVATE engine/data LIBRARIES ZLIB::ZLIB)
ascjit_add_folder(engine/page USES engine/support PRIVATE intrinsics LIBRARIES ascjit_llvm)
ascjit_embed_folder(page ${CMAKE_CURRENT_SOURCE_DIR}/page/web)
ascjit_add_folder(engine/api PRIVATE engine/binding engine/core engine/saved)
target_compile_definitions(ascjit_engine_api PRIVATE ASCJIT_VERSION="${PROJECT_VERSION}")

add_subdirectory(compat)

ascjit_add_folder(engine/c PRIVATE engine/compat/acl LIBRARIES ascjit_compat_headers)
