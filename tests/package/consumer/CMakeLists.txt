# A user's project. WAY says how it gets keepif, and FROM where.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES C CXX)

if(WAY STREQUAL find_package)
  find_package(keepif 0.1 REQUIRED)
elseif(WAY STREQUAL add_subdirectory)
  add_subdirectory(${FROM} keepif)
else()
  include(FetchContent)
  FetchContent_Declare(keepif GIT_REPOSITORY file://${FROM} GIT_TAG main)
  FetchContent_MakeAvailable(keepif)
endif()

foreach(kind COMPILE_OPTIONS COMPILE_DEFINITIONS LINK_OPTIONS LINK_LIBRARIES)
  get_target_property(leaked keepif::keepif INTERFACE_${kind})
  if(leaked)
    message(FATAL_ERROR "keepif::keepif leaks ${kind}: ${leaked}")
  endif()
endforeach()
if(TARGET keepif_tests OR CMAKE_BUILD_TYPE OR CMAKE_CXX_FLAGS)
  message(FATAL_ERROR "keepif changed the project that uses it")
endif()

add_executable(on_cpu on_cpu.cpp)
target_link_libraries(on_cpu PRIVATE keepif::keepif)

add_executable(from_c from_c.c)
target_link_libraries(from_c PRIVATE keepif::c)
set_target_properties(from_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF) # the oldest that keepif.h serves

if(WITH_NVCC)
  enable_language(CUDA)
  add_executable(on_gpu on_gpu.cu)
  target_link_libraries(on_gpu PRIVATE keepif::keepif)
  target_compile_options(on_gpu PRIVATE --extended-lambda)
endif()
