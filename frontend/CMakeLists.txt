target_sources(
  ascjit
  PRIVATE compile.cpp
          files.cpp
          parse/diagnostics.cpp
          parse/flags.cpp
          parse/kernels.cpp
          parse/parse.cpp
          parse/signature.cpp
          parse/tokens.cpp
          ir/arguments.cpp
          ir/backend.cpp
          ir/flatten.cpp
          ir/imports.cpp
          ir/lower.cpp
          ir/passes.cpp
          ir/sites.cpp
          ir/statics.cpp)
