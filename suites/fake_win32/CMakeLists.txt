# Test builds of the programs, in fake/, with the fake in place of some of their imports.

file(GLOB fake_sources CONFIGURE_DEPENDS "*.c")
add_library(sbx_fake OBJECT ${fake_sources})
target_include_directories(sbx_fake PUBLIC "${PROJECT_SOURCE_DIR}/suites")
# At -O0, data that follows the assembly of FAKE_IMPORT lands in the code section.
target_compile_options(sbx_fake PRIVATE -O1)
target_link_libraries(sbx_fake PUBLIC sbx_cli)
target_link_options(sbx_fake INTERFACE LINKER:--wrap=sbx_optional_function) # see consoles.c

add_custom_target(fake)

function(sbx_add_fake_program name)
    add_executable(fake-${name} ${ARGN})
    target_link_libraries(fake-${name} PRIVATE sbx_fake)
    set_target_properties(fake-${name} PROPERTIES
        OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/fake")
    add_dependencies(fake fake-${name})
endfunction()

foreach(program sbx sbx-setup sbx-runner sbx-contracts)
    if(TARGET ${program})
        get_target_property(sources ${program} SOURCES)
        list(FILTER sources INCLUDE REGEX "\\.c$")
        sbx_add_fake_program(${program} ${sources})
    endif()
endforeach()

# The calls that contracts/ wraps, in that one program: see contracts/wrap.h.
file(GLOB wrappers CONFIGURE_DEPENDS "contracts/*.c")
# Two contracts are about the manifest.
target_sources(fake-sbx-contracts PRIVATE ${wrappers}
    "${PROJECT_SOURCE_DIR}/src/contracts/windows/sbx-contracts.rc")
target_link_libraries(fake-sbx-contracts PRIVATE sbx_contracts)
foreach(call CreateFileW CreateHardLinkW CreateNamedPipeW CreateProcessW CreateProcessWithLogonW
        DeviceIoControl LockFileEx LogonUserW NtCreateFile OpenDesktopW OpenFileById OpenProcess
        OpenWindowStationW ResumeThread VirtualAlloc connect listen)
    target_link_options(fake-sbx-contracts PRIVATE LINKER:--wrap=${call},--wrap=__imp_${call})
endforeach()

# tools/x.c becomes fake/x.exe, through which the tests look at the machine and act on it.
file(GLOB tools CONFIGURE_DEPENDS "tools/*.c")
foreach(tool IN LISTS tools)
    get_filename_component(name "${tool}" NAME_WE)
    sbx_add_fake_program(${name} "${tool}")
endforeach()
