# Third-party and system libraries. They come from Debian, from vcpkg, or from the cross-built
# prefix that the toolchain file names.

add_library(sbx_system INTERFACE)
target_include_directories(sbx_system INTERFACE "${PROJECT_SOURCE_DIR}/src")

find_path(JANSSON_INCLUDE_DIR jansson.h REQUIRED)
find_library(JANSSON_LIBRARY NAMES libjansson.a jansson REQUIRED)
find_path(TOMLPP_INCLUDE_DIR toml++/toml.h REQUIRED)
target_include_directories(sbx_system SYSTEM INTERFACE
    "${JANSSON_INCLUDE_DIR}" "${TOMLPP_INCLUDE_DIR}")
target_link_libraries(sbx_system INTERFACE "${JANSSON_LIBRARY}")

if(WIN32)
    # An executable imports only the DLLs whose functions it calls.
    target_link_libraries(sbx_system INTERFACE
        advapi32 bcrypt crypt32 dnsapi fwpuclnt iphlpapi netapi32 ntdll ole32 oleaut32 rpcrt4
        secur32 shell32 shlwapi user32 userenv uuid version winhttp wininet ws2_32 wtsapi32)
else()
    find_library(SECCOMP_LIBRARY NAMES libseccomp.a REQUIRED)
    target_link_libraries(sbx_system INTERFACE "${SECCOMP_LIBRARY}" m)
endif()
