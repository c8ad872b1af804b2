# Links against the old libstdc++.so.6 in ASCJIT_CONDA/envs/oldest, and takes what that lacks from
# the compiler's static one, as Red Hat's GCC toolsets do.
#
# Linking all of it statically would give a process two C++ runtimes. Compiled host code and the
# program that embeds us must share exceptions, streams and locales with the library.

block()
set(folder ${CMAKE_BINARY_DIR}/libstdc++)
set(clang ${ASCJIT_CONDA}/bin/clang++)
file(MAKE_DIRECTORY ${folder})

execute_process(COMMAND ${clang} -print-file-name=libstdc++.a OUTPUT_VARIABLE archive
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${clang} -O2 -fPIC -c ${CMAKE_CURRENT_LIST_DIR}/old_libstdcxx.cpp -o
                        ${folder}/old_libstdcxx.o COMMAND_ERROR_IS_FATAL ANY)

# These members hold the runtime's state or reach into it. Without them, code that would need a
# second copy fails to link.
set(stateful
    cow-string-inst.o cow-wstring-inst.o eh_alloc.o eh_call.o eh_globals.o eh_ptr.o
    eh_term_handler.o eh_terminate.o globals_io.o ios_init.o locale.o locale_init.o new_handler.o
    system_error.o)
set(added ${folder}/libstdc++_added.a)
file(COPY_FILE ${archive} ${added})
execute_process(COMMAND ${ASCJIT_CONDA}/bin/llvm-ar d ${added} ${stateful}
                COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${ASCJIT_CONDA}/bin/llvm-ar r ${added} ${folder}/old_libstdcxx.o
                COMMAND_ERROR_IS_FATAL ANY)

file(CONFIGURE OUTPUT ${folder}/libstdc++.so
     CONTENT "INPUT(\"${ASCJIT_CONDA}/envs/oldest/lib/libstdc++.so.6\" \"${added}\")\n")
add_link_options(-L${folder} LINKER:--exclude-libs,libstdc++_added.a)
# GoogleTest's libraries want a newer one, which they find at run time.
add_link_options(LINKER:--allow-shlib-undefined)
endblock()
