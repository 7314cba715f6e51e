# A user's kernels, compiled in ways that change what they need.
function(add_build_test name)
  keepif_add_program(keepif_${name} user.cu ${ARGN})
  add_test(NAME builds.${name}.gpu COMMAND keepif_${name})
  set_tests_properties(builds.${name}.gpu PROPERTIES SKIP_RETURN_CODE 77)
  target_include_directories(keepif_${name} PRIVATE ${PROJECT_SOURCE_DIR}/examples)
endfunction()

add_build_test(debugged)
target_compile_options(keepif_debugged PRIVATE -G)

add_build_test(relocatable other_file.cu)
set_target_properties(keepif_relocatable PROPERTIES CUDA_SEPARABLE_COMPILATION ON UNITY_BUILD OFF)

set(header keepif/detail/cuda/tuning.hpp)
file(READ ${PROJECT_SOURCE_DIR}/include/${header} tuning)
string(REGEX REPLACE "status_stride = [0-9]+" "status_stride = 1" tuning "${tuning}")
file(CONFIGURE OUTPUT stale/${header} CONTENT "${tuning}" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/${header})
add_build_test(stale)
target_include_directories(keepif_stale BEFORE PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/stale)
target_compile_definitions(keepif_stale PRIVATE STALE_HEADERS)
