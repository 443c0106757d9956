# libuv and c-ares name these in code that sbx never runs. In a static program they would bring in
# the C library's loader of NSS modules.
if(SBX_STATIC)
    foreach(unused getpwuid_r getgrgid_r getservbyname getservbyname_r getservbyport_r)
        target_link_options(sbx_proxy INTERFACE "$<${static}:LINKER:--defsym=${unused}=abort>")
    endforeach()
endif()
