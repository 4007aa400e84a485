cmake_minimum_required(VERSION 3.24)
project(natal VERSION 0.1.0 LANGUAGES C CXX)

option(NATAL_CUDA "Build the GPU back end if nvcc is found" ON)
option(NATAL_MPI "Run on many ranks with MPI" ON)
option(NATAL_TESTS "Build the tests" ON)
option(NATAL_WERROR "Treat compiler warnings as errors" OFF)
set(NATAL_ARCH native CACHE STRING "The CPU to build for, as -march takes it")

include(cmake/toolchain.cmake)
include(cmake/targets.cmake)

natal_add_folders(src)
if(NATAL_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  natal_add_folders(tests)
endif()
