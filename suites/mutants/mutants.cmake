# sbx with protections taken out, for `dev.py mutate`. The linker swaps the functions, so the
# sources of the shipped program have no switch for it.

file(GLOB mutant_sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/linux/*.c")
add_executable(sbx-mutant EXCLUDE_FROM_ALL src/cli/main.c ${mutant_sources})
target_link_libraries(sbx-mutant PRIVATE sbx_cli)
set_target_properties(sbx-mutant PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${mutant_sources})
foreach(source IN LISTS mutant_sources)
    file(READ "${source}" text)
    string(REGEX MATCHALL "\nWRAP\\([^,]+, [a-z_]+" wraps "${text}")
    list(TRANSFORM wraps REPLACE ".*, " "-Wl,--wrap=")
    target_link_options(sbx-mutant PRIVATE ${wraps})
endforeach()
