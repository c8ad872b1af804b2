# A program of its own, built against an installed ascjit:
#   cmake -S examples/embed -B embed-build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build embed-build
cmake_minimum_required(VERSION 3.16)
project(embed CXX)

find_package(ascjit 0.1 REQUIRED)

add_executable(embed main.cpp)
target_link_libraries(embed PRIVATE ascjit::ascjit)
