# sbx_embed(<target> <symbol> <folder> <glob>...)
#
# Builds the files under <folder> that match a glob into <target>, as
#     const struct sbx_embedded_file <symbol>[];    (see base/embedded.h)
function(sbx_embed target symbol folder)
    list(TRANSFORM ARGN PREPEND "${folder}/" OUTPUT_VARIABLE globs)
    file(GLOB names CONFIGURE_DEPENDS RELATIVE "${folder}" ${globs})
    list(SORT names)
    list(TRANSFORM names PREPEND "${folder}/" OUTPUT_VARIABLE paths)

    set(stem "${PROJECT_BINARY_DIR}/embedded/${symbol}")
    set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed_script.cmake")
    # Rewritten only when the names change, so that removing a file also regenerates the source.
    file(CONFIGURE OUTPUT "${stem}.list" CONTENT "@names@" @ONLY)
    add_custom_command(
        OUTPUT "${stem}.c"
        COMMAND "${CMAKE_COMMAND}" "-DSYMBOL=${symbol}" "-DFOLDER=${folder}" "-DSTEM=${stem}"
                -P "${script}"
        DEPENDS ${paths} "${stem}.list" "${script}"
        COMMENT "Embedding ${symbol}"
        VERBATIM)
    target_sources(${target} PRIVATE "${stem}.c")
endfunction()
