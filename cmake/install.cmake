# The target `programs`: everything that ships.

get_directory_property(programs BUILDSYSTEM_TARGETS)
list(FILTER programs INCLUDE REGEX "^sbx(-setup|-runner)?$")
if(EXISTS "${PROJECT_SOURCE_DIR}/probes/CMakeLists.txt")
    get_directory_property(probes DIRECTORY probes BUILDSYSTEM_TARGETS)
    list(FILTER probes INCLUDE REGEX "^sbx-probe-")
endif()
add_custom_target(programs DEPENDS ${programs} ${probes})
