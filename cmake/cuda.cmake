# Decides KEEPIF_CUDA, and enables CUDA if it is on. An nvcc that cannot be used stops the build, so
# that nobody gets a library without the GPU back end by accident.
if(CMAKE_CUDA_COMPILER)
  set(nvcc ${CMAKE_CUDA_COMPILER})
elseif(DEFINED ENV{CUDACXX})
  set(nvcc $ENV{CUDACXX})
else()
  find_program(nvcc nvcc HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_PATH PATH_SUFFIXES bin NO_CACHE)
endif()
set(found_nvcc OFF)
if(nvcc)
  set(found_nvcc ON)
endif()
option(KEEPIF_CUDA "Build the GPU back end" ${found_nvcc})
if(NOT KEEPIF_CUDA)
  message(STATUS "keepif: no CUDA, so only keepif::host is built")
  return()
endif()

# Each nvcc refuses host compilers that are newer than it knows.
function(keepif_choose_host_compiler)
  set(candidates "" g++-15 g++-14 g++-13 g++-12 /usr/bin/g++) # the first is nvcc's own choice
  if(CMAKE_CUDA_HOST_COMPILER OR DEFINED ENV{CUDAHOSTCXX})
    set(candidates "$ENV{CUDAHOSTCXX}")
    if(CMAKE_CUDA_HOST_COMPILER)
      set(candidates "${CMAKE_CUDA_HOST_COMPILER}")
    endif()
  endif()
  separate_arguments(command NATIVE_COMMAND "${nvcc} ${CMAKE_CUDA_FLAGS} $ENV{CUDAFLAGS}")
  foreach(candidate IN LISTS candidates)
    list(TRANSFORM candidate PREPEND -ccbin= OUTPUT_VARIABLE choice)
    execute_process(COMMAND ${command} ${choice} -std=c++20 -x cu -E /dev/null
                    RESULT_VARIABLE refused OUTPUT_QUIET ERROR_VARIABLE said)
    if(NOT refused)
      if(candidate AND NOT CMAKE_CUDA_HOST_COMPILER AND NOT DEFINED ENV{CUDAHOSTCXX})
        message(STATUS "keepif: nvcc refuses the default host compiler, so it uses ${candidate}")
        find_program(CMAKE_CUDA_HOST_COMPILER ${candidate} REQUIRED)
      endif()
      return()
    endif()
    if(NOT DEFINED complaint)
      set(complaint "${said}")
    endif()
  endforeach()
  message(FATAL_ERROR "keepif: ${nvcc} has no host compiler that it accepts. Name one in the environment variable "
                      "CUDAHOSTCXX, or build for the CPU alone with -DKEEPIF_CUDA=OFF.\n${complaint}")
endfunction()

if(nvcc AND NOT CMAKE_CUDA_COMPILER_LOADED AND NOT DEFINED CACHE{KEEPIF_NVCC_ARCHITECTURE})
  keepif_choose_host_compiler()
endif()

set(user_chose_architectures OFF)
if(DEFINED CMAKE_CUDA_ARCHITECTURES OR DEFINED ENV{CUDAARCHS})
  set(user_chose_architectures ON)
endif()

enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13)
  message(FATAL_ERROR "keepif needs CUDA 13, but ${CMAKE_CUDA_COMPILER} is ${CMAKE_CUDA_COMPILER_VERSION}. "
                      "Name a newer one in CUDACXX, or build for the CPU alone with -DKEEPIF_CUDA=OFF.")
endif()
find_package(CUDAToolkit 13 REQUIRED)
# nvcc's host compiler may be older than the C++ compiler, which must not link with its libraries.
list(FILTER CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES EXCLUDE REGEX "/lib(64)?/gcc/")

# enable_language caches nvcc's own default, which the next configure must not take for a choice.
if(NOT user_chose_architectures)
  set(KEEPIF_NVCC_ARCHITECTURE "${CMAKE_CUDA_ARCHITECTURES}" CACHE INTERNAL "")
endif()
# The driver compiles the PTX for any GPU that has no machine code here. The source differs only
# between these first three.
if(CMAKE_CUDA_ARCHITECTURES STREQUAL "${KEEPIF_NVCC_ARCHITECTURE}")
  set(CMAKE_CUDA_ARCHITECTURES 75 80 90 100-real 120-real)
endif()
