# The objects that each shared library is made from.
add_library(
  keepif_objects OBJECT
  fail.cpp
  range_test.cpp
  table.cpp
  validate.cpp
  verbs.cpp
  workspace.cpp
  host/backend.cpp
  host/hole_fill.cpp
  host/in_parts.cpp
  host/maps.cpp
  host/move.cpp
  host/pack.cpp
  host/plan.cpp
  host/shares.cpp
  host/slide.cpp
  host/split.cpp)
keepif_configure_library(keepif_objects)

find_package(OpenMP REQUIRED COMPONENTS CXX)
target_link_libraries(keepif_objects PRIVATE OpenMP::OpenMP_CXX)

find_package(hwy 1.0.3 CONFIG QUIET)
if(hwy_FOUND)
  target_sources(keepif_objects PRIVATE host/simd.cpp)
  target_link_libraries(keepif_objects PRIVATE hwy::hwy)
  set_source_files_properties(
    host/simd.cpp PROPERTIES COMPILE_DEFINITIONS HWY_WANT_AVX3_DL
                             INCLUDE_DIRECTORIES ${CMAKE_CURRENT_SOURCE_DIR})
else()
  message(STATUS "keepif: Highway was not found, so the CPU back end uses plain loops; "
                 "install libhwy-dev for its full speed")
  target_sources(keepif_objects PRIVATE host/simd_none.cpp)
endif()

if(KEEPIF_CUDA)
  target_sources(
    keepif_objects
    PRIVATE cuda/append.cu
            cuda/backend.cpp
            cuda/compact.cu
            cuda/counts.cu
            cuda/geometry.cpp
            cuda/hole_fill.cu
            cuda/maps.cu
            cuda/partition.cu
            cuda/range_kernels.cu
            cuda/runtime.cpp
            cuda/split.cu
            cuda/sweep_setup.cpp)
  target_link_libraries(keepif_objects PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
else()
  target_sources(keepif_objects PRIVATE no_cuda.cpp)
endif()

keepif_add_library(keepif keepif)
target_link_libraries(keepif PRIVATE keepif_objects)
target_compile_features(keepif PUBLIC cxx_std_17)

add_library(keepif_c_objects OBJECT c/arguments.cpp c/interface.cpp)
keepif_configure_library(keepif_c_objects)
keepif_add_library(keepif_c c)
target_link_libraries(keepif_c PRIVATE keepif_objects keepif_c_objects)
target_link_options(keepif_c PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map)
