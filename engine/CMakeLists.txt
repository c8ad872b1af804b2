target_sources(ascjit PRIVATE types/dtype.cpp types/error.cpp types/memory.cpp types/scalar.cpp)
