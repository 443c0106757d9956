# Language levels, warnings, hardening and instrumentation, for every target.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

add_compile_definitions(SBX_VERSION="${PROJECT_VERSION}")

if(WIN32)
    foreach(part MAJOR MINOR PATCH)
        add_compile_definitions(SBX_VERSION_${part}=${PROJECT_VERSION_${part}})
    endforeach()
    add_compile_definitions(UNICODE _UNICODE _WIN32_WINNT=0x0A00 WINVER=0x0A00)
else()
    add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
endif()

if(MSVC)
    set(CMAKE_MSVC_RUNTIME_LIBRARY "MultiThreaded$<$<CONFIG:Debug>:Debug>")
    add_compile_definitions(_CRT_SECURE_NO_WARNINGS _CRT_NONSTDC_NO_WARNINGS)
    add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:/W3;/utf-8;/guard:cf;/Gy>")
    # Manifests come from the .rc files. 0x800: imported DLLs load from System32 only.
    add_link_options(/guard:cf /MANIFEST:NO /DEPENDENTLOADFLAG:0x800)
    return()
endif()

# `cmake --compile-no-warning-as-error` lifts this for a compiler that is newer than the code.
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
foreach(language C CXX)
    set(CMAKE_${language}_FLAGS_RELEASE "-O2")
endforeach()
set(warnings -Wall -Wextra -Wshadow -Wvla -Wformat -Wformat-security -Wundef
    -Wno-missing-field-initializers)
add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:${warnings};-ffunction-sections;-fstack-protector-strong>"
    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
    "$<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>")
option(SBX_CXX_EXCEPTIONS "Leave C++ exceptions on, as MSVC has them" OFF)
if(NOT SBX_CXX_EXCEPTIONS)
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions>)
endif()
add_link_options(-Wl,--gc-sections -fstack-protector-strong)

if(WIN32)
    add_compile_definitions(__USE_MINGW_ANSI_STDIO=1)
    add_link_options(-static -Wl,--dynamicbase,--nxcompat,--high-entropy-va,--no-insert-timestamp)
else()
    add_compile_options(-pthread -fPIE -fdata-sections -fstack-clash-protection)
    add_link_options(-pthread -Wl,-z,relro,-z,now,-z,noexecstack)
endif()

if(SBX_SANITIZE)
    add_compile_definitions(SBX_SANITIZE)
    add_compile_options(-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-pie -fsanitize=address,undefined)
elseif(NOT WIN32)
    add_compile_options("$<$<NOT:$<CONFIG:Debug>>:-U_FORTIFY_SOURCE;-D_FORTIFY_SOURCE=2>")
endif()

if(SBX_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
endif()

if(SBX_COVERAGE)
    add_compile_options("$<$<COMPILE_LANGUAGE:C>:-O0;--coverage>")
    add_link_options(--coverage)
endif()
