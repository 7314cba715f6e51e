find_package(GTest REQUIRED)
find_package(hwy 1.0.3 CONFIG QUIET)
include(GoogleTest)

add_library(keepif_test_support OBJECT support/memory.cpp support/model.cpp)
keepif_configure_program(keepif_test_support)
target_link_libraries(keepif_test_support PUBLIC GTest::gtest)

keepif_add_program(
  keepif_tests
  births_test.cu
  c_test.cpp
  c_thresholds.c
  callable_test.cu
  cases_test.cpp
  comparison_test.cpp
  cost_test.cpp
  cpu_test.cpp
  error_test.cpp
  large_test.cpp
  outbox_test.cu
  path_test.cpp
  random_test.cu
  shapes_test.cu
  table_test.cpp
  threads_test.cpp
  view_test.cpp)
target_link_libraries(keepif_tests PRIVATE keepif_test_support keepif::c GTest::gtest_main
                                           ${CMAKE_DL_LIBS})
keepif_use_openmp(keepif_tests)
if(KEEPIF_CUDA)
  target_sources(keepif_tests PRIVATE context_test.cpp per_thread_stream.cpp stream_test.cu)
  set_source_files_properties(per_thread_stream.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
if(hwy_FOUND)
  target_link_libraries(keepif_tests PRIVATE hwy::hwy)
endif()
target_compile_definitions(keepif_tests PRIVATE KEEPIF_WITH_HIGHWAY=$<BOOL:${hwy_FOUND}>)

keepif_add_program(keepif_stress stress/stress.cu)
target_link_libraries(keepif_stress PRIVATE keepif_test_support)

foreach(program keepif_tests keepif_stress)
  gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600)
endforeach()

if(KEEPIF_CUDA)
  keepif_add_program(keepif_soak stress/soak.cu)
  add_test(NAME soak.gpu COMMAND keepif_soak 100000)
  set_tests_properties(soak.gpu PROPERTIES SKIP_RETURN_CODE 77)
  add_subdirectory(builds)
endif()

# Newer builds of libgomp may survive a fork, so this test also runs with the system's.
find_file(system_openmp libgomp.so.1 PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} NO_DEFAULT_PATH)
if(system_openmp)
  add_test(NAME package.fork_with_system_openmp COMMAND keepif_tests --gtest_filter=Threads.AForked*)
  set_tests_properties(package.fork_with_system_openmp PROPERTIES ENVIRONMENT LD_PRELOAD=${system_openmp})
endif()

add_test(NAME C.ExportsOnlyItsOwnSymbols
         COMMAND sh -c "${CMAKE_NM} -D --defined-only $<TARGET_FILE:keepif_c> | grep -cv ' keepif_'")
set_tests_properties(C.ExportsOnlyItsOwnSymbols PROPERTIES PASS_REGULAR_EXPRESSION "^0\n$")

add_subdirectory(docs)
add_subdirectory(fortran)
add_subdirectory(package)
if(TARGET keepif_mpi)
  add_subdirectory(mpi)
endif()
