# Toolchain for building the Windows programs on Linux.

set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)

if(NOT "$ENV{XDG_CACHE_HOME}" STREQUAL "")
    set(sbx_dev_cache "$ENV{XDG_CACHE_HOME}/sbx-dev")
else()
    set(sbx_dev_cache "$ENV{HOME}/.cache/sbx-dev")
endif()

# `ci/dev.py build` cross-builds Jansson and cmocka into this prefix, and copies toml++ there.
set(CMAKE_FIND_ROOT_PATH "${sbx_dev_cache}/mingw" /usr/x86_64-w64-mingw32)
set(CMAKE_PREFIX_PATH "${sbx_dev_cache}/mingw")
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)

set(CMAKE_CROSSCOMPILING_EMULATOR env "WINEPREFIX=${sbx_dev_cache}/wine" WINEDEBUG=-all
    "WINEDLLOVERRIDES=mscoree,mshtml=" LC_ALL=C.UTF-8
    setarch --addr-no-randomize wine) # see ci/sbxci/wine.py
