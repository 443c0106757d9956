# Toolchain for building the Windows programs on Linux, with Debian's MinGW.

include("${CMAKE_CURRENT_LIST_DIR}/cross.cmake")
sbx_cross_toolchain("" "${sbx_dev_cache}/mingw" /usr/x86_64-w64-mingw32)
