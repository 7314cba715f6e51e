# Settings for keepif's own targets. None of them reaches a user's target.
function(keepif_configure target)
  set(warnings -Wall -Wextra -Wshadow)
  list(JOIN warnings "," cuda_warnings)
  target_compile_options(
    ${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${warnings}>"
                      "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${cuda_warnings};--extended-lambda>")
  set_target_properties(${target} PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF CUDA_STANDARD 17)
endfunction()

function(keepif_configure_library target)
  keepif_configure(${target})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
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

# A test, example or benchmark. Its .cu files are compiled as C++ in a build without CUDA.
function(keepif_add_program target)
  add_executable(${target} ${ARGN})
  keepif_configure(${target})
  target_link_libraries(${target} PRIVATE keepif::keepif)
  target_compile_definitions(${target} PRIVATE KEEPIF_WITH_CUDA=$<BOOL:${KEEPIF_CUDA}>)
  if(KEEPIF_CUDA)
    target_link_libraries(${target} PRIVATE CUDA::cudart_static)
  else()
    list(FILTER ARGN INCLUDE REGEX "\\.cu$")
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
  endif()
endfunction()

# CMake's OpenMP target has no flags for the host side of .cu files.
function(keepif_use_openmp target)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  target_link_libraries(${target} PRIVATE OpenMP::OpenMP_CXX)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${OpenMP_CXX_FLAGS}>)
endfunction()
