# Enables CUDA. Unless the user chose architectures, the library is built for every major one.
set(default_architectures OFF)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(default_architectures ON)
endif()

enable_language(CUDA)
find_package(CUDAToolkit 12.0 REQUIRED)

if(default_architectures)
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    set(architectures 75-real 80-real 90-real 100-real 120)
  else()
    set(architectures 75-real 80-real 90)
  endif()
  # enable_language has just cached nvcc's own default, which would win on the next configure.
  set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "CUDA architectures" FORCE)
endif()
