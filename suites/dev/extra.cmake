if(MINGW)
    sbx_add_test_program(stand-in "${CMAKE_CURRENT_LIST_DIR}/windows/stand_in.c")
endif()
