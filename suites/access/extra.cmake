sbx_add_test_program(access_driver "${CMAKE_CURRENT_LIST_DIR}/access_driver.c")
