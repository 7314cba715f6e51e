keepif_add_program(
  keepif_benchmark
  cell.cpp
  cpu/by_list.cpp
  cpu/by_loop.cpp
  cpu/keepif.cpp
  cpu/runner.cpp
  cpu/table.cpp
  draw.cpp
  main.cpp
  report.cpp
  shape.cpp
  suite.cpp
  summary.cpp
  targets.cpp)
keepif_use_openmp(keepif_benchmark)
# In one large file, the compiler might inline less of the CPU's rivals.
get_target_property(host_sources keepif_benchmark SOURCES)
set_source_files_properties(${host_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(KEEPIF_CUDA)
  target_sources(
    keepif_benchmark
    PRIVATE gpu/by_column.cu
            gpu/by_index.cu
            gpu/keepif.cu
            gpu/move.cu
            gpu/plain.cu
            gpu/runner.cu
            gpu/swept.cu
            gpu/table.cu
            gpu/thrust.cu
            gpu/zipped.cu)
endif()

if(KEEPIF_BUILD_TESTS)
  # It checks every method's result; no time is judged here.
  add_test(NAME benchmark.results_are_right
           COMMAND keepif_benchmark --brief --rows 5000 --shape 8f,row12 --dropped 0.3 --verb
                   compact,partition,unordered,update,extract,split,append,indices)
  add_test(NAME benchmark.random_cells_are_right COMMAND keepif_benchmark --brief --random 12 --seed 1 --threads 2)
endif()

if(TARGET keepif_mpi)
  keepif_add_portable_program(migrate_benchmark migrate.cpp)
  foreach(program IN LISTS programs)
    target_link_libraries(${program} PRIVATE keepif::mpi)
  endforeach()
endif()
