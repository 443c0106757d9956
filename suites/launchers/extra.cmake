if(WIN32)
    sbx_add_test_program(pass-on "${CMAKE_CURRENT_LIST_DIR}/windows/pass_on.c")
endif()
