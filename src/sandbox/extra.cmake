if(NOT WIN32)
    sbx_embed(sbx_sandbox sbx_git_front_script "${PROJECT_SOURCE_DIR}/src/sandbox/linux" "git_front.sh")
endif()
