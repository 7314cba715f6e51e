# Enables CUDA. Unless the user chose architectures, the library is built for every major one.
set(user_chose OFF)
if(DEFINED CMAKE_CUDA_ARCHITECTURES OR DEFINED ENV{CUDAARCHS})
  set(user_chose ON)
endif()

enable_language(CUDA)
find_package(CUDAToolkit 12.0 REQUIRED)

# enable_language caches nvcc's own default, which the next configure must not take for a choice.
if(NOT user_chose)
  set(KEEPIF_NVCC_ARCHITECTURE "${CMAKE_CUDA_ARCHITECTURES}" CACHE INTERNAL "")
endif()
if(CMAKE_CUDA_ARCHITECTURES STREQUAL "${KEEPIF_NVCC_ARCHITECTURE}")
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90-real 100-real 120)
  else()
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
  endif()
endif()
