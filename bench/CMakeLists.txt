find_package(Threads REQUIRED)
target_sources(ascjit PRIVATE harness/bandwidth.cpp harness/measure.cpp)
target_link_libraries(ascjit PRIVATE Threads::Threads)
# This part calls the engine, and links only beside it.
if(EXISTS ${PROJECT_SOURCE_DIR}/engine/api/engine.cpp)
  target_sources(ascjit PRIVATE harness/kernels.cpp)
endif()
