gpuready_sources(
    binary.c child.c elf.c files.c host.c layout.c library.c loader.c pe.c replace.c
    scratch.c search_paths.c threads.c windows_files.c)

# Each platform has its own of these.
foreach(file attached.c channels.c library.c owner.c pages.c paths.c script.c spawn.c system.c
             windows_system.c)
    gpuready_sources(${GPUREADY_PLATFORM}/${file})
endforeach()
target_include_directories(gpuready_internal PUBLIC ${GPUREADY_PLATFORM})
if(WIN32)
    gpuready_sources(windows/libc.c windows/wide.c)
    target_compile_options(gpuready_internal PRIVATE -include os/windows/libc.h)
    target_link_libraries(gpuready_internal PUBLIC setupapi cfgmgr32)
endif()
