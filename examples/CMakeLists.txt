# Builds NAME.cpp as NAME_cpu and, with nvcc, as NAME_gpu. The CPU's test passes it any further
# arguments, which keep that test short.
function(keepif_add_example name)
  keepif_add_program(${name}_cpu ${name}.cpp)
  add_test(NAME example.${name}.cpu COMMAND ${name}_cpu ${ARGN})
  if(KEEPIF_CUDA)
    file(CONFIGURE OUTPUT ${name}.cu CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/${name}.cpp\"\n")
    keepif_add_program(${name}_gpu ${CMAKE_CURRENT_BINARY_DIR}/${name}.cu)
    add_test(NAME example.${name}.gpu COMMAND ${name}_gpu)
    set_tests_properties(example.${name}.gpu PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

keepif_add_example(demo 300)
keepif_add_example(births_and_deaths 3000)
keepif_add_example(particle_in_cell)
keepif_add_example(wavefront)
