cmake_minimum_required(VERSION 4.4)
project(
  keepif
  VERSION 0.2.0
  DESCRIPTION "Stable in-place compaction of many arrays, on the GPU and the CPU"
  LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  message(FATAL_ERROR "keepif needs GCC 13 or later, because it is written in C++23 and uses <format>; "
                      "${CMAKE_CXX_COMPILER} is GCC ${CMAKE_CXX_COMPILER_VERSION}. Name a newer one in CXX.")
endif()

include(CheckLanguage)
include(GNUInstallDirs)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_SCAN_FOR_MODULES OFF) # there are none, and the scan would read each file twice

include(cmake/cuda.cmake)
option(KEEPIF_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(KEEPIF_BUILD_BENCHMARKS "Build the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(KEEPIF_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
include(cmake/targets.cmake)

# Most of the time to compile a file goes into its headers, so files are compiled together.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
endif()

add_subdirectory(src)
find_package(MPI 3.0 QUIET COMPONENTS CXX)
if(MPI_FOUND)
  add_subdirectory(src/mpi)
else()
  message(STATUS "keepif: MPI was not found, so keepif::mpi is not built")
endif()
include(cmake/install.cmake)
if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  add_subdirectory(bindings/python)
endif()
if(KEEPIF_BUILD_TESTS OR KEEPIF_BUILD_EXAMPLES)
  enable_testing()
  enable_language(C)
  check_language(Fortran)
  if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
  endif()
endif()
if(KEEPIF_BUILD_TESTS)
  add_subdirectory(tests)
endif()
if(KEEPIF_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(KEEPIF_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
