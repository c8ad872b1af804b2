# Builds files into the library, behind intrinsics/embedded.h. `set` names a group of variables.

# Adds the files, each as `prefix`/its path below `base`.
function(ascjit_embed_files set prefix base)
  foreach(file IN LISTS ARGN)
    file(RELATIVE_PATH name ${base} ${file})
    list(APPEND ${set}_names ${prefix}/${name})
  endforeach()
  set(${set}_names ${${set}_names} PARENT_SCOPE)
  set(${set}_files ${${set}_files} ${ARGN} PARENT_SCOPE)
endfunction()

macro(ascjit_embed_folder set prefix folder)
  file(GLOB_RECURSE embed_found CONFIGURE_DEPENDS ${folder}/*)
  list(FILTER embed_found EXCLUDE REGEX "/\\.[^/]*$")
  ascjit_embed_files(${set} ${prefix} ${folder} ${embed_found})
endmacro()

function(ascjit_write_embedded set output)
  set(index 0)
  foreach(name file IN ZIP_LISTS ${set}_names ${set}_files)
    set(begin ascjit_file_${index})
    string(APPEND assembly ".balign 16\n${begin}: .incbin \"${file}\"\n${begin}_end: .byte 0\n")
    string(APPEND declarations "extern const char ${begin}[], ${begin}_end[];\n")
    string(APPEND rows "{\"${name}\", ${begin}, ${begin}_end},\n")
    math(EXPR index "${index} + 1")
  endforeach()
  file(
    CONFIGURE
    OUTPUT ${output}
    CONTENT
      [[#include "intrinsics/embedded.h"
asm(R"(.pushsection .rodata
@assembly@.popsection)");
#pragma GCC visibility push(hidden)
@declarations@
#pragma GCC visibility pop
std::span<const ascjit::EmbeddedFile> ascjit::embedded_files() {
  static constexpr EmbeddedFile files[] = {@rows@};
  return files;
}
]]
    @ONLY)
  set_source_files_properties(${output} PROPERTIES OBJECT_DEPENDS "${${set}_files}")
endfunction()
