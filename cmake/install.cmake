# What ships: the target `programs`, `cmake --install`, and the CPack packages.
#
# sbx finds the other programs from its own path: beside it on Windows, and in ../libexec/sbx on
# Linux. So those folders are fixed, whatever the prefix.

# Not "sbx": Docker ships another program of that name.
set(CPACK_PACKAGE_NAME sbx-confine)

get_directory_property(programs BUILDSYSTEM_TARGETS)
list(FILTER programs INCLUDE REGEX "^sbx(-setup|-runner|-contracts)?$")
get_directory_property(probes DIRECTORY probes BUILDSYSTEM_TARGETS)
list(FILTER probes INCLUDE REGEX "^sbx-probe-")
add_custom_target(programs DEPENDS ${programs} ${probes})

if(WIN32)
    set(doc_folder .)
    install(TARGETS ${programs} RUNTIME DESTINATION .)
    install(FILES packaging/sbx-completion.ps1 DESTINATION .)
else()
    set(doc_folder share/doc/${CPACK_PACKAGE_NAME})
    install(TARGETS ${programs} RUNTIME DESTINATION bin)
    include(cmake/man_page.cmake)
    install(FILES "${PROJECT_BINARY_DIR}/sbx.1" DESTINATION share/man/man1)
    install(FILES packaging/sbx.bash DESTINATION share/bash-completion/completions RENAME sbx)
    install(FILES packaging/sbx-completion.ps1 DESTINATION share/sbx)
endif()

# These keep their places relative to each other, so that the links between them work.
file(GLOB pages CONFIGURE_DEPENDS *.md)
install(FILES ${pages} LICENSE packaging/THIRD-PARTY-NOTICES.md DESTINATION ${doc_folder})
install(DIRECTORY docs reports DESTINATION ${doc_folder})

# Static programs contain the build machine's libraries, so the licences go with them.
if(SBX_STATIC)
    set(linked_packages libc6-dev libc-ares-dev libseccomp-dev libuv1-dev)
    install(FILES /usr/share/common-licenses/LGPL-2.1 DESTINATION ${doc_folder}/licenses OPTIONAL)
elseif(WIN32 AND CMAKE_CROSSCOMPILING)
    set(linked_packages libuv1-dev mingw-w64-common)
endif()
foreach(package IN LISTS linked_packages)
    install(FILES /usr/share/doc/${package}/copyright DESTINATION ${doc_folder}/licenses
            RENAME ${package}.txt OPTIONAL)
endforeach()

if(WIN32)
    set(CPACK_GENERATOR ZIP)
    string(TOLOWER "${CMAKE_SYSTEM_PROCESSOR}" architecture)
    string(REPLACE amd64 x64 architecture "${architecture}")
    set(CPACK_SYSTEM_NAME windows-${architecture})
else()
    set(CPACK_GENERATOR TGZ)
    find_program(DPKG dpkg)
    if(DPKG)
        list(APPEND CPACK_GENERATOR DEB)
    endif()
    set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR})
endif()
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The sbx authors")
set(CPACK_PACKAGE_DESCRIPTION
    "A command run through sbx can write only in its workspace, cannot change .git,
cannot read credentials and has no network. `sbx verify` tests those claims.
This is not Docker's sbx.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS curl) # it renews an agent's login
# Both have /usr/bin/sbx. The first is this package under its old name, and only it is replaced.
set(CPACK_DEBIAN_PACKAGE_CONFLICTS "sbx (<= 0.1.0), docker-sbx")
set(CPACK_DEBIAN_PACKAGE_REPLACES "sbx (<= 0.1.0)")
if(NOT SBX_STATIC)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${PROJECT_SOURCE_DIR}/packaging/debian/postinst"
                                       "${PROJECT_SOURCE_DIR}/packaging/debian/prerm")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
