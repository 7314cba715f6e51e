# Always shared: it then brings no OpenMP, Highway or CUDA runtime to a user's link line.
add_library(
  keepif SHARED
  fail.cpp
  range_test.cpp
  table.cpp
  validate.cpp
  verbs.cpp
  workspace.cpp
  host/backend.cpp
  host/hole_fill.cpp
  host/maps.cpp
  host/plan.cpp
  host/slide.cpp
  host/split.cpp)
add_library(keepif::keepif ALIAS keepif)
keepif_configure(keepif)
target_compile_features(keepif PUBLIC cxx_std_17)
target_include_directories(keepif PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# A parent project with no build type would otherwise get an unoptimised library.
target_compile_options(keepif PRIVATE $<$<CONFIG:>:-O3>)
target_link_options(keepif PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
set_target_properties(
  keepif
  PROPERTIES VERSION ${PROJECT_VERSION}
             SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
             CXX_VISIBILITY_PRESET hidden
             CUDA_VISIBILITY_PRESET hidden
             VISIBILITY_INLINES_HIDDEN ON
             INSTALL_RPATH_USE_LINK_PATH ON)

find_package(OpenMP REQUIRED COMPONENTS CXX)
target_link_libraries(keepif PRIVATE OpenMP::OpenMP_CXX)

find_package(hwy 1.0.3 CONFIG QUIET)
if(hwy_FOUND)
  target_sources(keepif PRIVATE host/simd.cpp)
  target_link_libraries(keepif PRIVATE hwy::hwy)
  set_source_files_properties(
    host/simd.cpp PROPERTIES COMPILE_DEFINITIONS HWY_WANT_AVX3_DL
                             INCLUDE_DIRECTORIES ${CMAKE_CURRENT_SOURCE_DIR})
else()
  message(STATUS "keepif: Highway was not found, so the CPU back end uses plain loops; "
                 "install libhwy-dev for its full speed")
  target_sources(keepif PRIVATE host/simd_none.cpp)
endif()

if(KEEPIF_CUDA)
  target_sources(
    keepif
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
  target_link_libraries(keepif PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
else()
  target_sources(keepif PRIVATE no_cuda.cpp)
endif()
