# It reads the two files as text, so it needs no Fortran compiler.
add_test(NAME Fortran.DeclaresTheWholeHeader
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compare_with_header.sh
                 ${PROJECT_SOURCE_DIR}/include/keepif/keepif.h
                 ${PROJECT_SOURCE_DIR}/bindings/fortran/keepif.f90)
if(NOT CMAKE_Fortran_COMPILER)
  return()
endif()

add_library(keepif_fortran_support OBJECT ${PROJECT_SOURCE_DIR}/bindings/fortran/keepif.f90 support.f90)
target_link_libraries(keepif_fortran_support PUBLIC keepif::c)
target_compile_options(keepif_fortran_support
                       PUBLIC "$<$<Fortran_COMPILER_ID:GNU>:-std=f2018;-Wall;-fcheck=bounds,pointer>")

foreach(name IN ITEMS sections thresholds verbs)
  add_executable(keepif_fortran_${name} ${name}_test.f90)
  target_link_libraries(keepif_fortran_${name} PRIVATE keepif_fortran_support)
  add_test(NAME Fortran.${name} COMMAND keepif_fortran_${name})
endforeach()

foreach(section IN ITEMS strided reversed rows component pointer dummy)
  add_test(NAME Fortran.refuses.${section} COMMAND keepif_fortran_sections ${section})
  set_tests_properties(Fortran.refuses.${section} PROPERTIES PASS_REGULAR_EXPRESSION "not contiguous")
endforeach()
