# The objects that each shared library is made from.
add_library(
  keepif_objects OBJECT
  core/fail.cpp
  core/key_test.cpp
  core/table.cpp
  core/validate.cpp
  core/verbs.cpp
  core/views.cpp
  core/workspace.cpp
  host/backend.cpp
  host/maps.cpp
  host/pack.cpp
  host/plan.cpp
  host/shares.cpp
  host/slide.cpp
  host/threads.cpp
  host/verbs/append.cpp
  host/verbs/compact.cpp
  host/verbs/compact_unordered.cpp
  host/verbs/extract.cpp
  host/verbs/partition.cpp
  host/verbs/select_indices.cpp
  host/verbs/size.cpp
  host/verbs/split.cpp)
keepif_configure_library(keepif_objects)

# <format> calls a conversion that older shared libgccs lack, and nvcc often links with one of those.
target_link_libraries(keepif_objects PRIVATE gcc)

find_package(OpenMP REQUIRED COMPONENTS CXX)
target_link_libraries(keepif_objects PRIVATE OpenMP::OpenMP_CXX)

find_package(hwy 1.0.3 CONFIG QUIET)
if(hwy_FOUND)
  target_sources(keepif_objects PRIVATE host/simd/highway.cpp)
  target_link_libraries(keepif_objects PRIVATE hwy::hwy)
  set_source_files_properties(host/simd/highway.cpp PROPERTIES COMPILE_DEFINITIONS HWY_WANT_AVX3_DL
                                                               SKIP_UNITY_BUILD_INCLUSION ON)
else()
  message(STATUS "keepif: Highway was not found, so the CPU back end uses plain loops; "
                 "install libhwy-dev for its full speed")
  target_sources(keepif_objects PRIVATE host/simd/none.cpp)
endif()

if(KEEPIF_CUDA)
  target_sources(
    keepif_objects
    PRIVATE cuda/addresses.cpp
            cuda/backend.cpp
            cuda/bands.cpp
            cuda/comparisons.cu
            cuda/first_pass.cu
            cuda/geometry.cpp
            cuda/maps.cu
            cuda/runtime.cpp
            cuda/sweep.cpp
            cuda/verbs/append.cu
            cuda/verbs/compact.cu
            cuda/verbs/compact_unordered.cu
            cuda/verbs/extract.cu
            cuda/verbs/partition.cu
            cuda/verbs/select_indices.cpp
            cuda/verbs/size.cu
            cuda/verbs/split.cu)
  target_link_libraries(keepif_objects PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
else()
  target_sources(keepif_objects PRIVATE core/no_cuda.cpp)
endif()

keepif_add_library(keepif keepif)
target_link_libraries(keepif PRIVATE keepif_objects)
target_compile_features(keepif PUBLIC cxx_std_20)

add_library(keepif_c_objects OBJECT c/arguments.cpp c/bound_tables.cpp c/interface.cpp c/status.cpp)
keepif_configure_library(keepif_c_objects)
keepif_add_library(keepif_c c)
target_link_libraries(keepif_c PRIVATE keepif_objects keepif_c_objects)
target_link_options(keepif_c PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map)
set_target_properties(keepif_c PROPERTIES SOVERSION 0.1) # its interface has only grown since
