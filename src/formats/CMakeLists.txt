# toml.cc is the library's only C++. Its first comment says why it has no exceptions.
add_library(gpuready_toml OBJECT toml.cc)
set_target_properties(gpuready_toml PROPERTIES CXX_STANDARD 17 CXX_STANDARD_REQUIRED ON
                      CXX_VISIBILITY_PRESET hidden)
target_compile_options(gpuready_toml PRIVATE -fno-exceptions -fno-rtti -fno-aligned-new
                       $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
# These two checks would need the sanitizer's C++ runtime, which a C program does not link.
target_compile_options(gpuready_toml PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function,vptr>)
target_include_directories(gpuready_toml PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(gpuready_toml SYSTEM PRIVATE "${GPUREADY_TOML_INCLUDE}")
target_link_libraries(gpuready_toml PRIVATE gpuready_static_deps)

if(WIN32) # everything is linked statically there, and no other C++ shares the program
    gpuready_sources($<TARGET_OBJECTS:gpuready_toml>)
    target_link_libraries(gpuready_internal PUBLIC stdc++)
    return()
endif()

execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.a
                OUTPUT_VARIABLE standard_library OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT IS_ABSOLUTE "${standard_library}")
    message(FATAL_ERROR "gpuready needs libstdc++.a. On Fedora and Red Hat, run:\n"
                        "  sudo dnf install libstdc++-static\n")
endif()

# Beside clang, CMake would pick lld, and version 14 lacks --force-group-allocation.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-prog-name=ld
                OUTPUT_VARIABLE linker OUTPUT_STRIP_TRAILING_WHITESPACE)

# One object that holds the part of libstdc++ that it uses, std::map's tree, and shows only its
# C functions. Whoever links the library then needs no C++, and keeps their own operator new.
set(sealed ${CMAKE_CURRENT_BINARY_DIR}/toml.o)
add_custom_command(OUTPUT ${sealed} DEPENDS gpuready_toml $<TARGET_OBJECTS:gpuready_toml> VERBATIM
    COMMAND ${linker} -r -o ${sealed} --force-group-allocation --allow-multiple-definition
            $<TARGET_OBJECTS:gpuready_toml> ${standard_library}
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=gr_toml_* ${sealed})
add_custom_target(gpuready_toml_sealed DEPENDS ${sealed})
add_dependencies(gpuready_internal gpuready_toml_sealed)
set_source_files_properties(${sealed} TARGET_DIRECTORY gpuready_internal PROPERTIES GENERATED ON)
gpuready_sources(${sealed})
