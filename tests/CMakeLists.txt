find_package(GTest REQUIRED)
find_package(hwy 1.0.3 CONFIG QUIET)
include(GoogleTest)

keepif_add_program(
  keepif_tests
  support/memory.cpp
  support/model.cpp
  callable_test.cu
  cases_test.cpp
  comparison_test.cpp
  cost_test.cpp
  error_test.cpp
  large_test.cpp
  outbox_test.cu
  random_test.cu
  table_test.cpp)
target_link_libraries(keepif_tests PRIVATE GTest::gtest_main ${CMAKE_DL_LIBS})
keepif_use_openmp(keepif_tests)
if(KEEPIF_CUDA)
  target_sources(keepif_tests PRIVATE per_thread_stream.cpp stream_test.cu)
endif()
if(hwy_FOUND)
  target_link_libraries(keepif_tests PRIVATE hwy::hwy)
endif()
target_compile_definitions(keepif_tests PRIVATE KEEPIF_WITH_HIGHWAY=$<BOOL:${hwy_FOUND}>)
gtest_discover_tests(keepif_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_TYPES PROPERTIES TIMEOUT 600)
