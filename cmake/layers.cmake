# Turns the folders of src/ into libraries and programs.

if(WIN32)
    set(SBX_OS_FOLDER windows)
else()
    set(SBX_OS_FOLDER linux)
endif()

# The sources in `folder` and in its subfolders for this OS, but for main.c.
function(sbx_glob_sources out folder)
    file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.c" "${folder}/*.cpp")
    file(GLOB_RECURSE os_sources CONFIGURE_DEPENDS "${folder}/${SBX_OS_FOLDER}/*.c")
    list(APPEND sources ${os_sources})
    list(FILTER sources EXCLUDE REGEX "/main\\.c$")
    set(${out} "${sources}" PARENT_SCOPE)
endfunction()

# Makes the static library sbx_<layer> for each layer, linked to the one before it.
function(sbx_add_layers)
    set(below sbx_system)
    foreach(layer IN LISTS ARGN)
        sbx_glob_sources(sources "${PROJECT_SOURCE_DIR}/src/${layer}")
        if(sources)
            add_library(sbx_${layer} STATIC ${sources})
            target_link_libraries(sbx_${layer} PUBLIC ${below})
            if(MINGW) # MSVC has none of the GNU extensions
                target_compile_options(sbx_${layer} PRIVATE $<$<COMPILE_LANGUAGE:C>:-Wpedantic>)
            endif()
        else()
            add_library(sbx_${layer} INTERFACE)
            target_link_libraries(sbx_${layer} INTERFACE ${below})
        endif()
        set(below sbx_${layer})
    endforeach()
endfunction()

# Has MinGW's linker list what it takes from each library, in maps/NAME.map.
function(sbx_write_link_map name)
    if(MINGW)
        file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/maps")
        target_link_options(${name} PRIVATE "LINKER:-Map=${PROJECT_BINARY_DIR}/maps/${name}.map")
    endif()
endfunction()

# Makes a program from `folder`/main.c and, on Windows, the resource scripts beside it.
function(sbx_add_program name folder library)
    file(GLOB sources CONFIGURE_DEPENDS "${folder}/main.c")
    if(NOT sources)
        return()
    endif()
    if(WIN32)
        file(GLOB resources CONFIGURE_DEPENDS "${folder}/*.rc" "${folder}/windows/*.rc")
        file(GLOB manifests "${PROJECT_SOURCE_DIR}/src/base/windows/program.*")
        set_source_files_properties(${resources} PROPERTIES OBJECT_DEPENDS "${manifests}")
    endif()
    add_executable(${name} ${sources} ${resources})
    target_link_libraries(${name} PRIVATE ${library})
    sbx_write_link_map(${name})
endfunction()

# A layer that needs more than its sources says so in its own extra.cmake.
macro(sbx_include_extras)
    file(GLOB extras CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/*/extra.cmake")
    foreach(extra IN LISTS extras)
        include("${extra}")
    endforeach()
endmacro()
