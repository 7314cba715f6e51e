# keepif::keepif and keepif::c keep their dependencies to themselves. keepif::mpi is there if it was
# built and MPI is found.
include(${CMAKE_CURRENT_LIST_DIR}/keepif-targets.cmake)

if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/keepif-mpi-targets.cmake AND CMAKE_CXX_COMPILER_LOADED)
  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_CXX_FOUND)
    include(${CMAKE_CURRENT_LIST_DIR}/keepif-mpi-targets.cmake)
  endif()
endif()

foreach(component IN LISTS keepif_FIND_COMPONENTS)
  if(keepif_FIND_REQUIRED_${component} AND NOT TARGET keepif::${component})
    set(keepif_FOUND FALSE)
    set(keepif_NOT_FOUND_MESSAGE "keepif::${component} was not built, or MPI was not found")
  endif()
endforeach()
