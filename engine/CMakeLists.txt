target_sources(ascjit PRIVATE types/dtype.cpp types/error.cpp types/memory.cpp types/scalar.cpp)
target_sources(ascjit PRIVATE data/array.cpp data/compare.cpp data/files.cpp data/npy.cpp)
