# Settings for keepif's own targets. None of them reaches a user's target.
function(keepif_configure target)
  set(warnings -Wall -Wextra -Wshadow)
  list(JOIN warnings "," cuda_warnings)
  target_compile_options(
    ${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${warnings}>"
                      "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${cuda_warnings};--extended-lambda>")
  set_target_properties(${target} PROPERTIES C_STANDARD 23 C_EXTENSIONS OFF CXX_STANDARD 23 CXX_EXTENSIONS OFF
                                             CUDA_STANDARD 20)
endfunction()

function(keepif_configure_library target)
  keepif_configure(${target})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  # A parent project with no build type would otherwise get an unoptimised library.
  target_compile_options(${target} PRIVATE $<$<CONFIG:>:-O3>)
  set_target_properties(
    ${target}
    PROPERTIES POSITION_INDEPENDENT_CODE ON
               CXX_VISIBILITY_PRESET hidden
               CUDA_VISIBILITY_PRESET hidden
               VISIBILITY_INLINES_HIDDEN ON)
endfunction()

# The library that users know as keepif::NAME. It is always shared, and so brings no OpenMP, Highway
# or CUDA runtime to their link line.
function(keepif_add_library target name)
  add_library(${target} SHARED ${ARGN})
  add_library(keepif::${name} ALIAS ${target})
  keepif_configure_library(${target})
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
  set_target_properties(
    ${target}
    PROPERTIES EXPORT_NAME ${name}
               VERSION ${PROJECT_VERSION}
               SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
               INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

function(keepif_configure_program target)
  keepif_configure(${target})
  target_link_libraries(${target} PRIVATE keepif::keepif $<$<BOOL:${KEEPIF_CUDA}>:CUDA::cudart_static>)
  target_compile_definitions(${target} PRIVATE KEEPIF_WITH_CUDA=$<BOOL:${KEEPIF_CUDA}>)
endfunction()

# A test, example or benchmark. Its .cu files are compiled as C++ in a build without CUDA.
function(keepif_add_program target)
  add_executable(${target} ${ARGN})
  keepif_configure_program(${target})
  if(NOT KEEPIF_CUDA)
    list(FILTER ARGN INCLUDE REGEX "\\.cu$")
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
  endif()
endfunction()

# Builds SOURCE, which serves both back ends, as NAME_cpu and, with nvcc, as NAME_gpu. Sets
# `programs` to their names.
function(keepif_add_portable_program name source)
  keepif_add_program(${name}_cpu ${source})
  set(programs ${name}_cpu PARENT_SCOPE)
  if(KEEPIF_CUDA)
    file(CONFIGURE OUTPUT ${name}.cu CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/${source}\"  // NOLINT\n")
    keepif_add_program(${name}_gpu ${CMAKE_CURRENT_BINARY_DIR}/${name}.cu)
    set(programs ${name}_cpu ${name}_gpu PARENT_SCOPE)
  endif()
endfunction()

# Runs the command in ARGN on `ranks` ranks, however few cores there are, and as root in a container.
function(keepif_add_mpi_test name ranks)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${ARGN})
  set(environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMP_NUM_THREADS=1
                  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
                  OMPI_MCA_mpi_yield_when_idle=1 ASAN_OPTIONS=detect_leaks=0)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300 PROCESSORS 2
                                          SKIP_REGULAR_EXPRESSION SKIPPED SKIP_RETURN_CODE 77)
endfunction()

# CMake's OpenMP target has no flags for the host side of .cu files.
function(keepif_use_openmp target)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  target_link_libraries(${target} PRIVATE OpenMP::OpenMP_CXX)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${OpenMP_CXX_FLAGS}>)
endfunction()
