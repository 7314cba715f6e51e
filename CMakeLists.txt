cmake_minimum_required(VERSION 3.25)
project(
  keepif
  VERSION 0.1.0
  DESCRIPTION "Stable in-place compaction of many arrays, on the GPU and the CPU"
  LANGUAGES CXX)

include(CheckLanguage)
include(GNUInstallDirs)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

if(NOT DEFINED KEEPIF_CUDA)
  check_language(CUDA)
endif()
set(found_nvcc OFF)
if(CMAKE_CUDA_COMPILER)
  set(found_nvcc ON)
endif()
option(KEEPIF_CUDA "Build the GPU back end" ${found_nvcc})
option(KEEPIF_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(KEEPIF_BUILD_BENCHMARKS "Build the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(KEEPIF_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})

if(KEEPIF_CUDA)
  include(cmake/cuda.cmake)
else()
  message(STATUS "keepif: no CUDA, so only keepif::host is built")
endif()
include(cmake/targets.cmake)

add_subdirectory(src)
include(cmake/install.cmake)
if(KEEPIF_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(KEEPIF_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(KEEPIF_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
