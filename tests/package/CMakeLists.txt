# keepif as other projects meet it: through CMake, and through the compiler's messages.
function(add_consumer_test name way)
  add_test(NAME package.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consume.sh ${way}
                                        ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${ARGN})
endfunction()

add_consumer_test(find_package find_package)
# These two build the library again, so they leave out what takes long.
add_consumer_test(add_subdirectory add_subdirectory -DKEEPIF_CUDA=OFF
                  -DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON)
add_consumer_test(FetchContent FetchContent -DKEEPIF_CUDA=OFF -DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON)

function(add_misuse_test number name message)
  add_test(NAME misuse.${name} COMMAND ${ARGN} -std=c++20 -DMISTAKE=${number}
                                       -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp)
  set_tests_properties(misuse.${name} PROPERTIES PASS_REGULAR_EXPRESSION "keepif: ${message}")
endfunction()

add_library(keepif_misuse OBJECT misuse.cpp)
target_link_libraries(keepif_misuse PRIVATE keepif::keepif)
keepif_configure(keepif_misuse)
set(cxx ${CMAKE_CXX_COMPILER} -fsyntax-only)
add_misuse_test(1 threshold_type "the threshold must have exactly the key's type" ${cxx})
add_misuse_test(2 void_column "a void. has no row size" ${cxx})
add_misuse_test(3 update_by_value "this update function takes every argument by value" ${cxx})
add_misuse_test(4 callable_without_nvcc "a callable on a device workspace needs" ${cxx})
add_misuse_test(5 temporary_container "a temporary container" ${cxx})
add_misuse_test(6 float_mask "a mask holds bool or integers" ${cxx})
add_misuse_test(8 shared_state "many threads share this callable" ${cxx})
add_misuse_test(9 wrong_arguments "this callable cannot take its arguments" ${cxx})

if(KEEPIF_CUDA)
  add_consumer_test(find_package_with_nvcc find_package -DWITH_NVCC=ON)
  add_misuse_test(7 device_lambda_on_host "a __device__ lambda cannot run on a host workspace"
                  ${CMAKE_CUDA_COMPILER} -x cu --extended-lambda -c -o misuse.o)
endif()
