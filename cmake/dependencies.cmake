# Third-party and system libraries. They come from Debian, from vcpkg, or from the cross-built
# prefix that the toolchain file names.

add_library(sbx_system INTERFACE)
target_include_directories(sbx_system INTERFACE "${PROJECT_SOURCE_DIR}/src")

find_path(JANSSON_INCLUDE_DIR jansson.h REQUIRED)
find_library(JANSSON_LIBRARY NAMES libjansson.a jansson REQUIRED)
find_path(TOMLPP_INCLUDE_DIR toml++/toml.h REQUIRED)
find_path(UV_INCLUDE_DIR uv.h REQUIRED)
# The static library is libuv_a.a up to 1.44, and then libuv.a, or libuv.lib with MSVC.
find_library(UV_LIBRARY NAMES libuv_a.a libuv.a libuv uv REQUIRED)
target_include_directories(sbx_system SYSTEM INTERFACE
    "${JANSSON_INCLUDE_DIR}" "${TOMLPP_INCLUDE_DIR}" "${UV_INCLUDE_DIR}")
target_link_libraries(sbx_system INTERFACE "${JANSSON_LIBRARY}" "${UV_LIBRARY}")

if(WIN32)
    # An executable imports only the DLLs whose functions it calls.
    target_link_libraries(sbx_system INTERFACE
        advapi32 bcrypt crypt32 dbghelp dnsapi fwpuclnt iphlpapi netapi32 ntdll ole32 oleaut32 psapi
        rpcrt4 secur32 shell32 shlwapi user32 userenv uuid version winhttp wininet ws2_32 wtsapi32)
else()
    find_library(SECCOMP_LIBRARY NAMES libseccomp.a seccomp REQUIRED)
    find_library(CARES_LIBRARY NAMES libcares.a libcares_static.a cares REQUIRED)
    target_link_libraries(sbx_system INTERFACE "${SECCOMP_LIBRARY}" "${CARES_LIBRARY}" m)
endif()

# A static sbx starts sooner and runs anywhere, but Fedora and Arch lack some of the archives.
if(NOT WIN32 AND NOT SBX_SANITIZE)
    include(CheckLinkerFlag)
    set(archives "${JANSSON_LIBRARY};${UV_LIBRARY};${SECCOMP_LIBRARY};${CARES_LIBRARY}")
    check_linker_flag(CXX "-fPIE;-static-pie;${archives}" SBX_STATIC)
    # Debian has no static cmocka, so a test sets SBX_DYNAMIC.
    set(static "$<AND:$<BOOL:${SBX_STATIC}>,$<NOT:$<BOOL:$<TARGET_PROPERTY:SBX_DYNAMIC>>>>")
    add_link_options("$<IF:${static},-static-pie,-pie>")
    # CMake would pad the run path with empty entries, which mean the current folder: a workspace.
    set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
    set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()
