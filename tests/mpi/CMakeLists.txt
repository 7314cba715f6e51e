keepif_add_program(keepif_mpi_tests migrate_test.cu)
target_link_libraries(keepif_mpi_tests PRIVATE keepif_test_support keepif::mpi)
keepif_use_openmp(keepif_mpi_tests)

foreach(ranks 1 2 3 8)
  keepif_add_mpi_test(mpi.${ranks}_ranks.cpu ${ranks} $<TARGET_FILE:keepif_mpi_tests>
                      --gtest_filter=*cpu*)
endforeach()
keepif_add_mpi_test(mpi.single_thread.cpu 1 env SINGLE_THREAD=1 $<TARGET_FILE:keepif_mpi_tests> --gtest_filter=Threads*)
# One split serves 64 peers.
keepif_add_mpi_test(mpi.66_ranks.cpu 66 $<TARGET_FILE:keepif_mpi_tests>
                    --gtest_filter=*cpu*AnyRank*)
if(KEEPIF_CUDA)
  keepif_add_mpi_test(mpi.3_ranks.gpu 3 $<TARGET_FILE:keepif_mpi_tests> --gtest_filter=*gpu*)
endif()
