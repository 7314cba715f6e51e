find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind 3.1 CONFIG REQUIRED)

nanobind_add_module(_native NOMINSIZE src/array.cpp src/errors.cpp src/module.cpp src/table.cpp
                    src/threshold.cpp)
keepif_configure(_native)
target_link_libraries(_native PRIVATE keepif_objects keepif_c_objects)
# Another copy of keepif or of the CUDA runtime may be in the process.
target_link_options(_native PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/src/exports.map)
# A RUNPATH would hide the interpreter's own libraries. Under conda the system's older libstdc++ would
# then be loaded, and PyTorch could no longer be imported.
target_link_options(_native PRIVATE LINKER:--disable-new-dtags)
set_target_properties(_native PROPERTIES INSTALL_RPATH $ORIGIN UNITY_BUILD OFF)
install(TARGETS _native DESTINATION keepif COMPONENT python)

# The wheel brings its own Highway.
find_package(hwy 1.0.3 CONFIG QUIET)
if(hwy_FOUND)
  get_target_property(kind hwy::hwy TYPE)
  if(kind STREQUAL SHARED_LIBRARY)
    install(IMPORTED_RUNTIME_ARTIFACTS hwy::hwy LIBRARY DESTINATION keepif COMPONENT python)
  endif()
endif()
